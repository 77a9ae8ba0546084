"""Procedural noise and ground."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bytes, Floats


def generate_noise(random: Generator, shape: tuple[int, ...], feature_size: float) -> Floats:
    """Returns value noise with a standard deviation near 1 and features of about `feature_size` pixels."""
    height, width = shape[:2]
    feature_size = max(feature_size, 1.0)
    coarse = random.standard_normal((int(height / feature_size) + 2, int(width / feature_size) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def clip_to_uint8(image: Floats) -> Bytes:
    return np.clip(image, 0, 255).astype(np.uint8)


def draw_soil(random: Generator, height: int, width: int, colour: tuple[float, ...] = (70, 92, 118)) -> Bytes:
    """Returns a soil texture with directional shading, stones and straw."""
    shape = (height, width)
    relief = (
        generate_noise(random, shape, 3)
        + 2.5 * generate_noise(random, shape, 8)
        + 4 * generate_noise(random, shape, 22)
    )
    shading = 1 + 0.12 * np.gradient(relief, axis=0) + 0.018 * relief + 0.04 * generate_noise(random, shape, 90)
    ground = np.array(colour, np.float32) * shading[..., None]
    for _ in range(height * width // 5000):
        x, y = int(random.integers(width)), int(random.integers(height))
        if random.random() < 0.6:
            axes, angle = random.integers(2, 7, 2).tolist(), random.uniform(0, 180)
            cv2.ellipse(ground, (x + 1, y + 2), axes, angle, 0, 360, (35, 45, 55), cv2.FILLED)
            colour_bgr = np.array([115, 130, 145]) * random.uniform(0.7, 1.2)
            cv2.ellipse(ground, (x, y), axes, angle, 0, 360, colour_bgr.tolist(), cv2.FILLED)
        else:
            cv2.line(ground, (x, y), (random.integers(-16, 17, 2) + np.array([x, y])).tolist(), (105, 150, 175))
    return clip_to_uint8(cv2.GaussianBlur(ground, (0, 0), 0.6))
