"""Two simpler ways to spray. Each returns duty cycles as steps x nozzles."""

import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.simulation.machine import CAMERA, RIG
from crop_severity_ros.simulation.vehicle import TIME_STEP, Motion
from crop_severity_ros.spraying.camera_feed import Sighting
from crop_severity_ros.spraying.policy import Policy


def _compute_duty(rate_l_ha: float, speed: Floats | float) -> Floats:
    return np.asarray(np.minimum(rate_l_ha * speed * 3.6 * RIG.boom.spacing / 600 / RIG.boom.flow_l_min, 1))


def compute_blanket_duties(motion: Motion, policy: Policy) -> Floats:
    return np.tile(_compute_duty(policy.product.max_rate_l_ha, motion.speed)[:, None], RIG.boom.nozzles)


def compute_fixed_delay_duties(
    frames: list[tuple[int, Sighting]], motion: Motion, policy: Policy, frame_rate: float, mean_latency: float
) -> Floats:
    """The usual spot sprayer, tuned for the run's mean speed: what crosses the image's middle opens its lane.

    `frames` holds each frame with the step at which it arrives.
    """
    boom, speed = RIG.boom, float(motion.speed.mean())
    delay = CAMERA.x / speed - mean_latency - boom.open_delay
    half_duration = (policy.margin + boom.footprint_length / 2) / speed + 0.5 / frame_rate
    sprayed_grades = [grade for grade, response in enumerate(policy.responses) if response.action == "spray"]
    duty = np.zeros((len(motion.speed), boom.nozzles))
    for arrival_step, frame in frames:
        is_due = np.isin(frame.grade[len(frame.grade) // 2], sprayed_grades)
        due_y = (0.5 - (np.flatnonzero(is_due) + 0.5) / len(is_due)) * CAMERA.swath
        lanes = (np.abs(np.subtract.outer(boom.offsets, due_y)) <= boom.spacing / 2 + policy.margin).any(axis=1)
        start, end = (max(arrival_step + round((delay + sign * half_duration) / TIME_STEP), 0) for sign in (-1, 1))
        duty[start:end, lanes] = _compute_duty(policy.product.max_rate_l_ha, speed)
    return duty
