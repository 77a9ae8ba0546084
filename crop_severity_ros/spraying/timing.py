"""Switches each valve early by its own delay, so that the spray starts and ends where the ground asks."""

import numpy as np

from crop_severity_ros.arrays import Floats, Integers
from crop_severity_ros.spraying.demand import Demand
from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.rig import Rig
from crop_severity_ros.spraying.track import Track
from crop_severity_ros.spraying.treatment_map import TreatmentMap


class ValveTiming:
    def __init__(self, rig: Rig, policy: Policy, cell: float) -> None:
        self._boom, self._half_period = rig.boom, 0.5 / rig.command_rate
        self._demand = Demand(rig.boom, policy, cell)
        self._was_due, self._pulse_rate = np.zeros((2, rig.boom.nozzles))
        self._pulse_end = np.full(rig.boom.nozzles, -np.inf)

    def forget(self) -> None:
        self._was_due[:], self._pulse_end[:] = 0, -np.inf

    def due(self, now: float, track: Track, ground: TreatmentMap) -> tuple[Floats, Integers]:
        """Per nozzle, the rate to command now and the level of the ground that it would land on."""
        boom = self._boom
        opening, level = self._demand.at(ground, track.ahead(now + boom.open_delay + self._half_period))
        closing, _ = self._demand.at(ground, track.ahead(now + boom.close_delay + self._half_period))
        # A valve that is slower to close than to open must be told to close while its ground is still due.
        due = np.maximum(opening, closing) if boom.open_delay >= boom.close_delay else opening * (closing > 0)
        starting = (opening > 0) & (self._was_due == 0)
        self._pulse_end[starting] = now + max(boom.min_pulse - self._half_period, self._half_period)
        self._pulse_rate[starting], self._was_due = opening[starting], opening
        return np.where((due == 0) & (now < self._pulse_end), self._pulse_rate, due), level
