"""What the ground under each nozzle asks for, and the duty that gives it."""

from typing import NamedTuple

import numpy as np

from crop_severity_ros.arrays import Floats, Integers
from crop_severity_ros.spraying.policy import Policy, Product
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.rig import Boom
from crop_severity_ros.spraying.state import State
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE, UNSEEN, TreatmentMap, find_actionable_levels


class Demand:
    """Reads the map under each nozzle's footprint, widened by the policy's margin along and across the row."""

    def __init__(self, boom: Boom, policy: Policy, cell: float) -> None:
        self._rates = np.array([0.0] * FIRST_GRADE + [response.rate_l_ha for response in policy.responses])
        self._is_actionable = find_actionable_levels(policy)
        along, across = boom.footprint_length / 2 + policy.margin, boom.footprint_width / 2 + policy.margin
        self._rows = max(round(2 * along / cell), 1)
        right = boom.offsets.min() - across
        step = cell / 2
        self._columns = int(np.ceil((np.ptp(boom.offsets) + 2 * across) / step)) + 1
        back = boom.x - cell * (self._rows - 1) / 2
        self._to_vehicle = np.array([[0, cell, back], [step, 0, right + step / 2], [0, 0, 1]])

        def columns_within(half_width: float) -> Integers:
            first: Integers = np.rint((boom.offsets - half_width - right) / step).astype(int)
            return np.clip(first[:, None] + np.arange(max(round(2 * half_width / step), 1)), 0, self._columns - 1)

        self._wetted, self._own = columns_within(across), columns_within(boom.spacing / 2)

    def at(self, ground: TreatmentMap, pose: Pose) -> tuple[Floats, Integers]:
        """Per nozzle, the highest rate due, and the worst level on its own line.

        A line with an UNSEEN cell is never clean: its level is UNSEEN unless the policy acts on it.
        """
        levels = ground.read(pose.matrix @ self._to_vehicle, self._columns, self._rows)
        due = self._rates.take(levels).max(axis=0)[self._wetted].max(axis=1)
        line = levels[self._rows // 2][self._own]
        worst_level = line.max(axis=1)
        return due, worst_level * (self._is_actionable[worst_level] | (line.min(axis=1) != UNSEEN))


class Dose(NamedTuple):
    duty: Floats
    rate: Floats
    """What that duty applies, L/ha."""
    state: Integers


def dose(due: Floats, speed: Floats, boom: Boom, product: Product) -> Dose:
    """For rates in L/ha at speeds above 0 in m/s. A valve that cannot go low enough for the label stays closed."""
    at_full_duty = boom.flow_l_min * 600 / (speed * 3.6 * boom.spacing)
    duty = np.clip(due / at_full_duty, boom.min_duty, 1) * (due > 0)
    rate = duty * at_full_duty
    too_slow = rate > product.max_rate_l_ha * (1 + 1e-9)
    state = np.where(due > 0, State.SPRAYING.value, State.NOTHING_DUE.value)
    state[rate < 0.98 * due] = State.SPRAYING_SHORT
    state[too_slow] = State.TOO_SLOW
    return Dose(duty * ~too_slow, np.minimum(rate, product.max_rate_l_ha) * ~too_slow, state)
