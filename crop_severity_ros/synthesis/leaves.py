"""Procedural leaves."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise


def draw_flecks(random: Generator, shape: tuple[int, int]) -> Floats:
    """Returns the opacity of a succulent's pale marks: ragged streaks, or ovals along the blade."""
    if random.random() < 0.5:
        specks = generate_noise(random, (shape[0], int(shape[1] / random.uniform(1.5, 4))), random.uniform(1.3, 3))
        return np.clip(4 * (cv2.resize(specks, shape[::-1]) - random.uniform(0.6, 2.6)), 0, 1)
    ovals, radius, stretch = np.zeros(shape, np.uint8), random.uniform(0.8, 2.6), random.uniform(1, 4)
    for position in random.random((int(random.uniform(0.01, 0.07) * ovals.size / radius**2 / stretch), 2)):
        size = 2 * radius * random.uniform(0.5, 1.2, 2) * (stretch, 1)
        cv2.ellipse(
            ovals, (tuple(position * shape[::-1]), tuple(size), random.normal(0, 6)), 255, cv2.FILLED, cv2.LINE_AA
        )
    return ovals / np.float32(255)


def draw_leaf(random: Generator, length: int, succulent: bool = False) -> tuple[Bytes, Bools]:
    """Returns the image and mask of a veined broad leaf, or of a toothed and flecked succulent leaf."""
    half_width = length * (random.uniform(0.06, 0.13) if succulent else random.uniform(0.27, 0.4))
    shape = (int(2.8 * half_width) + 4, length)
    along = np.linspace(0, 1, length, dtype=np.float32)[None]
    across = (np.arange(shape[0], dtype=np.float32)[:, None] - shape[0] / 2) / half_width
    across = across + random.uniform(-0.2, 0.2) * np.sin(np.pi * along)
    if succulent:
        outline = (1 - along ** random.uniform(1.3, 3)) * np.minimum(0.6 + 3 * along, 1)
        teeth = 1.2 * np.clip(np.abs(along * random.integers(10, 24) % 1 - 0.5) - 0.37, 0, 1)
        hue, saturation, value = random.uniform(30, 86), random.uniform(40, 170), random.uniform(90, 210)
    else:
        outline = np.abs(np.sin(np.pi * along ** random.uniform(0.7, 1.2))) ** random.uniform(0.5, 0.9)
        teeth = outline * random.choice([0, 0.07]) * (along * random.integers(10, 18) % 1)
        hue, saturation, value = random.uniform(40, 58), random.uniform(130, 195), random.uniform(100, 165)
    leaf = np.abs(across) < outline + teeth
    side = np.clip(across / np.maximum(outline, 0.05), -1, 1)
    shading = 1 + random.uniform(-0.15, 0.15) * side - random.uniform(0, 0.22) * side**4
    shading += 0.05 * generate_noise(random, shape, length / 5) + 0.02 * generate_noise(random, shape, 2)
    if succulent:
        paleness = random.uniform(0.3, 1) * draw_flecks(random, shape) + random.uniform(0, 0.8) * np.abs(side) ** 12
        bloom = generate_noise(random, shape, length / 12) + random.uniform(0, 0.7) * generate_noise(random, shape, 3)
        paleness += random.uniform(0, 0.4) * bloom.clip(0)
        paleness += random.uniform(0, 0.4) * np.exp(-(((side - random.uniform(-0.7, 0.7)) / 0.25) ** 2))
    else:
        ribs = (along - 0.3 * np.abs(across) ** 0.9) * random.uniform(5, 9) % 1
        shading += 0.09 * np.sin(np.pi * ribs) - 0.05
        paleness = 0.3 * np.exp(-((across / 0.035) ** 2)) + 0.16 * np.exp(-((np.minimum(ribs, 1 - ribs) / 0.05) ** 2))
    green = cv2.cvtColor(np.array([[[hue, saturation, value]]], np.uint8), cv2.COLOR_HSV2BGR) * shading[..., None]
    pale_colour = np.array([random.uniform(165, 245), 238, 220] if succulent else [175, 228, 205])
    return clip_to_uint8(green + np.minimum(paleness, 1)[..., None] * (pale_colour - green)), leaf
