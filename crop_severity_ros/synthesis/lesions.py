"""Paints lesions on a leaf, drawn or photographed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Symptom:
    colours: tuple[Colour, Colour, Colour]
    """BGR from the rim to the core, on a leaf whose green channel is 130."""
    radius: tuple[float, float]
    """Range, as a fraction of the leaf length."""
    max_count: int
    softness: float = 0.1
    opacity: float = 0.95
    angular: bool = False


SYMPTOMS = {
    "spot": Symptom(((30, 50, 80), (50, 85, 130), (75, 115, 155)), (0.02, 0.09), 9),
    "haloed spot": Symptom(((45, 160, 185), (35, 65, 105), (30, 45, 70)), (0.025, 0.1), 8, 0.2),
    "target": Symptom(((35, 50, 62), (55, 78, 100), (32, 42, 58)), (0.02, 0.09), 14),
    "eye spot": Symptom(((55, 40, 85), (60, 55, 115), (165, 185, 200)), (0.015, 0.05), 18, 0.2),
    "speck": Symptom(((35, 50, 55), (25, 30, 42), (22, 25, 32)), (0.006, 0.018), 60, 0.3, 0.9),
    "rust": Symptom(((45, 150, 160), (35, 150, 195), (25, 125, 205)), (0.012, 0.06), 20, 0.45, 0.8),
    "pustule": Symptom(((70, 170, 180), (40, 90, 150), (30, 55, 110)), (0.008, 0.022), 45, 0.3),
    "fleck": Symptom(((65, 175, 170), (110, 190, 205), (85, 135, 175)), (0.008, 0.022), 25, 0.3, 0.85),
    "water-soaked": Symptom(((28, 68, 42), (25, 58, 40), (25, 48, 48)), (0.009, 0.028), 60, 0.15, 0.85, True),
    "angular": Symptom(((55, 85, 110), (70, 100, 130), (65, 85, 120)), (0.015, 0.05), 25, 0.1, 0.9, True),
    "blight": Symptom(((50, 100, 105), (42, 60, 80), (50, 68, 92)), (0.1, 0.3), 2, 0.12),
    "scorch": Symptom(((35, 60, 110), (80, 125, 170), (110, 150, 185)), (0.08, 0.3), 2, 0.06),
    "mildew": Symptom(((175, 195, 180), (200, 210, 200), (215, 220, 215)), (0.03, 0.1), 8, 0.6, 0.7),
}


def paint_lesions(random: Generator, bgr: Bytes, leaf: Bools, symptom: Symptom, count: int, size: float) -> Bools:
    """Paints `count` lesions into `bgr` within `leaf`, which is about `size` pixels long. Returns their mask."""
    leaf_indices = np.flatnonzero(leaf)
    depth_map = np.full(leaf.shape, -1, np.float32)
    if not leaf_indices.size:
        return depth_map > 0
    mean_radius = size * random.uniform(*symptom.radius)
    stretch, angle = random.choice([1.0, 1.0, 1.3, 2.2]), random.uniform(0, np.pi)
    for index in random.choice(leaf_indices, count):
        y, x = divmod(int(index), leaf.shape[1])
        radius = max(mean_radius * random.uniform(0.5, 1.3), 1.2)
        half_extent = int(radius * stretch * 1.6) + 1
        rows, columns = np.ogrid[
            max(y - half_extent, 0) : min(y + half_extent + 1, leaf.shape[0]),
            max(x - half_extent, 0) : min(x + half_extent + 1, leaf.shape[1]),
        ]
        offsets = ((columns - x) + 1j * (rows - y)) * np.exp(1j * (angle + random.normal(0, 0.3))) / radius
        u, v = np.abs(offsets.real / stretch), np.abs(offsets.imag)
        distance = np.maximum(u, v) if symptom.angular else np.hypot(u, v)
        depth_map[rows, columns] = np.maximum(depth_map[rows, columns], 1 - distance)
    depth_map += 0.17 * generate_noise(random, leaf.shape, mean_radius * 0.7) + 0.05 * generate_noise(
        random, leaf.shape, mean_radius * 0.2
    )
    painted = np.nonzero(leaf & (depth_map > -symptom.softness / 2))
    depth, background = depth_map[painted], bgr[painted].astype(np.float32)
    if depth.size:
        colours = np.array(symptom.colours) * random.normal(1, 0.07, (3, 3)) * random.uniform(0.8, 1.2)
        tissue = np.stack([np.interp(depth, (0.08, 0.35, 0.7), channel) for channel in colours.T], 1)
        texture = 1 + random.uniform(0.03, 0.12) * generate_noise(random, leaf.shape, random.uniform(1.5, 5))[painted]
        tissue *= (texture * ((background[:, 1] + 10) / 140) ** 0.7)[:, None]
        opacity = symptom.opacity * np.clip(depth / symptom.softness + 0.5, 0, 1)[:, None]
        bgr[painted] = clip_to_uint8(background + opacity * (tissue - background))
        bgr[painted] = cv2.GaussianBlur(bgr, (3, 3), 0.55)[painted]
    return leaf & (depth_map > 0)
