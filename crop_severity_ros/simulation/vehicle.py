"""A vehicle's true motion along a bed, and its odometry."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Floats
from crop_severity_ros.simulation.field import Bed

TIME_STEP = 0.001
"""Between samples of motion and of valve flow, s."""
_DISTANCE_ERROR = 0.01


@dataclass(frozen=True, eq=False)
class Motion:
    """One sample for every TIME_STEP."""

    pose: Floats
    """N x 3: x, y, yaw."""
    speed: Floats
    yaw_rate: Floats


def simulate_motion(random: Generator, bed: Bed, distance: float, speed_range: tuple[float, float]) -> Motion:
    """The speed varies sinusoidally over `speed_range`."""
    min_speed, max_speed = speed_range
    time = np.arange(0, distance / min_speed, TIME_STEP)
    phase = 2 * np.pi * time / random.uniform(7, 12) + random.uniform(0, 7)
    speed = min_speed + (max_speed - min_speed) * (1 + np.sin(phase)) / 2
    travelled = np.cumsum(speed) * TIME_STEP
    speed, travelled = speed[travelled < distance], travelled[travelled < distance]
    sample_x = np.arange(0, distance, 0.001)
    x = np.interp(travelled, np.cumsum(0.001 / np.cos(bed.compute_heading(sample_x))), sample_x)
    yaw = bed.compute_heading(x)
    return Motion(np.column_stack([x, bed.compute_y(x), yaw]), speed, np.gradient(yaw, TIME_STEP))


def simulate_odometry(random: Generator, motion: Motion) -> Motion:
    """Dead reckoning from an arbitrary origin, with a 1% scale error, gyro bias and noise."""
    count = len(motion.speed)
    speed = motion.speed * (1 + random.choice([-1, 1]) * _DISTANCE_ERROR + random.normal(0, 0.01, count))
    yaw_rate = motion.yaw_rate + random.normal(0, 0.002) + random.normal(0, 0.01, count)
    yaw = random.uniform(-np.pi, np.pi) + np.cumsum(yaw_rate) * TIME_STEP
    position = complex(*random.uniform(-50, 50, 2)) + np.cumsum(speed * np.exp(1j * yaw)) * TIME_STEP
    return Motion(np.column_stack([position.real, position.imag, (yaw + np.pi) % (2 * np.pi) - np.pi]), speed, yaw_rate)
