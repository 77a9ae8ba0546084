"""Changes to a leaf's surface that keep its texture: two diffuse symptoms, and look-alikes that are not disease."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.synthesis.leaves import draw_flecks
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise


def _blend(bgr: Bytes, foreground: Floats, opacity: Floats) -> None:
    alpha = np.clip(opacity, 0, 1).astype(np.float32)
    bgr[:] = cv2.blendLinear(clip_to_uint8(np.broadcast_to(foreground, bgr.shape)), bgr, alpha, 1 - alpha)


def _generate_patches(random: Generator, leaf: Bools, feature_size: float, coverage: float) -> Floats:
    """Returns fractal noise that is positive on a fraction `coverage` of `leaf`."""
    noise = generate_noise(random, leaf.shape, feature_size) + 0.6 * generate_noise(
        random, leaf.shape, feature_size / 3
    )
    noise += random.uniform(0, 1.2) * generate_noise(random, leaf.shape, feature_size * 5)
    patches: Floats = noise - np.float32(np.quantile(noise[leaf][::7], 1 - coverage))
    return patches


def paint_chlorosis(random: Generator, bgr: Bytes, leaf: Bools, leaf_length: float) -> Bools:
    """Paints yellow mottling with necrotic specks and patches into `bgr`, and returns its mask."""
    patches = _generate_patches(random, leaf, leaf_length * random.uniform(0.015, 0.08), random.uniform(0.03, 0.7))
    green = bgr[..., 1:2].astype(np.float32)
    yellow = green * np.array([random.uniform(0.1, 0.45), 1, random.uniform(1.03, 1.3)], np.float32)
    yellow *= random.uniform(1.0, np.clip(215 / (green[leaf].mean() + 1), 1.05, 1.6))
    _blend(bgr, yellow, leaf * (patches / random.uniform(0.5, 1.8) + 0.5))
    specks = generate_noise(random, leaf.shape, leaf_length * random.uniform(0.005, 0.014)) + 0.4 * patches
    necrosis = np.maximum(specks - random.uniform(1.2, 2.6), 2 * (patches - random.uniform(1.3, 3.5))) * leaf
    brown = np.array([random.uniform(0.2, 0.45), random.uniform(0.5, 0.7), random.uniform(0.9, 1.15)], np.float32)
    _blend(bgr, green * brown * random.uniform(0.6, 1.2), 2.5 * necrosis)
    return np.asarray(leaf & ((patches > 0) | (necrosis > 0.2)))


def paint_powdery_mildew(random: Generator, bgr: Bytes, leaf: Bools, leaf_length: float) -> Bools:
    """Paints granular white colonies into `bgr`, and returns their mask."""
    patches = _generate_patches(random, leaf, leaf_length * random.uniform(0.05, 0.16), random.uniform(0.02, 0.3))
    granules = 1 + random.uniform(0.2, 0.45) * generate_noise(random, leaf.shape, max(leaf_length / 170, 1.2))
    opacity = np.clip(patches / random.uniform(0.5, 1.2) + 0.4, 0, 1) * random.uniform(0.3, 0.75) * granules
    white = min(float(bgr[leaf, 1].mean()) + random.uniform(60, 110), 245) * random.normal((0.96, 1, 0.97), 0.015)
    _blend(bgr, white, leaf * opacity)
    return np.asarray(leaf & (patches > 0))


def paint_variegation(random: Generator, bgr: Bytes, leaf: Bools) -> None:
    """Paints the smooth, pale green flecks of a healthy succulent."""
    zoom = random.uniform(1.5, 6)
    flecks = draw_flecks(random, (int(leaf.shape[0] / zoom) + 8, int(leaf.shape[1] / zoom) + 8))
    opacity = cv2.resize(flecks, leaf.shape[::-1], interpolation=cv2.INTER_CUBIC) * random.uniform(0.2, 0.7)
    _blend(bgr, random.normal((185, 228, 195), (18, 8, 10)), leaf * opacity)


def paint_soil_splash(random: Generator, bgr: Bytes, leaf: Bools, leaf_length: float) -> None:
    """Paints opaque droplets and crumbs of soil, with a shadow and no halo."""
    patches = _generate_patches(random, leaf, leaf_length * random.uniform(0.012, 0.06), random.uniform(0.01, 0.15))
    opacity = np.clip(6 * patches + 0.5, 0, 1) * leaf
    _blend(bgr, bgr * np.float32(random.uniform(0.55, 1)), np.roll(opacity, (1, 1), (0, 1)))
    colour = random.uniform(60, 170) * (1 + random.uniform(0.1, 0.3) * np.array([-1, 0, 1]))
    _blend(bgr, colour * (1 + random.uniform(0.03, 0.15) * generate_noise(random, leaf.shape, 1.5))[..., None], opacity)


def paint_highlights(random: Generator, bgr: Bytes) -> None:
    """Paints sheen, specular highlights and water droplets."""
    opacity = np.zeros(bgr.shape[:2], np.float32)
    for x, y in random.integers(0, len(bgr), (random.integers(2, 25), 2)).tolist():
        radius = int(random.integers(1, 7))
        if radius > 2:
            cv2.circle(opacity, (x, y), radius, 0.12, cv2.FILLED)
            cv2.ellipse(opacity, (x, y), (radius, radius), 30, 0, 150, 0.4)
        cv2.circle(opacity, (x - radius // 3, y - radius // 3), int(random.integers(1, 3)), 0.95, cv2.FILLED)
    opacity += np.clip(generate_noise(random, bgr.shape, 70) - 0.7, 0, 1) * random.uniform(0, 0.4)
    _blend(bgr, np.full(3, 255.0), cv2.GaussianBlur(opacity, (3, 3), 0.7))
