"""A section of a succulent's leaf as a macro photo shows it."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise


def _generate_streaks(random: Generator, shape: tuple[int, int], feature_size: float, elongation: float) -> Floats:
    noise = generate_noise(random, (shape[0], max(int(shape[1] / elongation), 2)), feature_size)
    return cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _draw_soft_flecks(random: Generator, shape: tuple[int, int]) -> Floats:
    """Returns the opacity, from 0 to 1, of ovals along the leaf's axis with ragged and soft edges."""
    radius, elongation = np.exp(random.uniform(np.log(2), np.log(16))), random.uniform(1.1, 5)
    count = int(np.exp(random.uniform(np.log(0.006), np.log(0.13))) * shape[0] * shape[1] / radius**2 / elongation)
    flecks = np.zeros(shape, np.uint8)
    for position in random.random((count + 1, 2)) * shape[::-1]:
        axes = 2 * radius * random.uniform(0.4, 1.3, 2) * (elongation, 1)
        cv2.ellipse(flecks, (tuple(position), tuple(axes), random.normal(0, 5)), int(random.integers(110, 256)), -1)
    softened = cv2.GaussianBlur(flecks / np.float32(255), (0, 0), radius * random.uniform(0.1, 0.45))
    return np.clip(softened * (1 + random.uniform(0, 0.35) * _generate_streaks(random, shape, 3, 3)), 0, 1)


def draw_succulent_section(random: Generator, width: int, length: int) -> tuple[Bytes, Bools]:
    """Returns the image and mask of a healthy, tapering section that runs from left to right."""
    shape = (width, length)
    across: Floats = np.linspace(-1, 1, width, dtype=np.float32)[:, None]
    along = np.linspace(-1, 1, length, dtype=np.float32)[None]
    across = (across - random.uniform(-0.2, 0.2) * (along**2 - 0.5)) / (0.85 - random.uniform(0, 0.2) * (along + 1))
    teeth = np.clip(np.abs(along * random.uniform(1.5, 5) % 1 - 0.5) - 0.44, 0, 1) * random.uniform(0, 3)
    hsv = [random.uniform(32, 82), random.uniform(35, 220), random.uniform(60, 215)]
    green = cv2.cvtColor(np.array([[hsv]], np.uint8), cv2.COLOR_HSV2BGR).astype(np.float32)
    shading = 1 + random.uniform(-0.25, 0.25) * across - random.uniform(0, 0.25) * np.minimum(across**2, 1)
    for feature_size, elongation, max_contrast in ((70, 2, 0.1), (6, 12, 0.05), (2, 3, 0.04)):
        shading += random.uniform(0, max_contrast) * _generate_streaks(random, shape, feature_size, elongation)
    bgr = green * shading[..., None]

    pale = np.minimum(green[..., 1:2] + random.uniform(35, 100), 250) * random.uniform((0.6, 1, 0.82), (1, 1, 1))
    opacity = (random.random() < 0.8) * random.uniform(0.35, 1) * _draw_soft_flecks(random, shape)
    opacity += random.uniform(0, 1) * np.minimum(np.abs(across), 1) ** random.uniform(8, 40)
    bgr += np.minimum(opacity, 1)[..., None] * (pale - bgr)
    if random.random() < 0.45:  # A waxy bloom, or the sky's reflection in it.
        bloom = random.uniform(0.1, 0.6) + random.uniform(0.05, 0.25) * _generate_streaks(random, shape, 22, 3)
        bloom += random.uniform(0, 0.12) * _generate_streaks(random, shape, 4, 3) + random.uniform(-0.3, 0.3) * across
        bgr += bloom.clip(0, 0.9)[..., None] * (random.normal((228, 236, 218), (12, 6, 8)) - bgr)
    return clip_to_uint8(bgr), np.abs(across) < 1 + teeth
