"""Valves with opening and closing delays."""

import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.simulation.vehicle import TIME_STEP


def simulate_valves(duty: Floats, open_delay: float, close_delay: float) -> Floats:
    """Returns each valve's fraction of full flow, averaged over its pulses. It and `duty` are steps x nozzles."""

    def delay_duty(seconds: float) -> Floats:
        return np.pad(duty, ((round(seconds / TIME_STEP), 0), (0, 0)))[: len(duty)]

    combine = np.minimum if open_delay >= close_delay else np.maximum
    flow: Floats = combine(delay_duty(open_delay), delay_duty(close_delay))
    return flow
