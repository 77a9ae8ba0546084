"""Procedural objects that are neither leaf nor lesion: hands, gloves, cloth, flowers, tags and rulers."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.synthesis.compositing import Cutout
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise

SIDE = 200
_SKIN_BGR = np.array([[45, 55, 85], [105, 135, 185], [185, 195, 240]])
_PETAL_BGR = ((240, 245, 245), (240, 245, 245), (30, 215, 245), (190, 150, 235), (200, 90, 150), (30, 120, 240))


def sample_colour(random: Generator, allow_green: bool = False) -> Floats:
    """Returns a random BGR colour, by default with a hue outside the range of foliage."""
    hue = random.integers(0 if allow_green else 88, 200) % 180
    hsv = np.array([[[hue, random.uniform(0, 1) ** 1.3 * 255, random.integers(20, 256)]]], np.uint8)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0], np.float32)


def _create_cutout(bgr: Floats, mask: Bytes) -> Cutout:
    return Cutout(cv2.GaussianBlur(clip_to_uint8(bgr), (3, 3), 0.6), mask > 0, np.zeros((SIDE, SIDE, 3), np.uint8))


def draw_hand(random: Generator) -> Cutout:
    """Returns a bare or gloved hand, or some of its fingers."""
    mask, nails = np.zeros((2, SIDE, SIDE), np.uint8)
    finger_width, spread = int(random.integers(17, 25)), random.uniform(0.03, 0.28)
    if random.random() < 0.7:
        cv2.ellipse(mask, (45, 100), (50, 2 * finger_width + 4), 0, 0, 360, 1, cv2.FILLED)
    for index in random.permutation(5)[: random.integers(1, 6)] - 2:
        angle = index * spread + random.normal(0, 0.04)
        base = np.array([55, 100 + index * 0.9 * finger_width])
        tip = base + random.uniform(90, 128) * (1 - 0.1 * abs(index)) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(mask, base.astype(int).tolist(), tip.astype(int).tolist(), 1, finger_width)
        cv2.ellipse(nails, (tuple(tip), (0.8 * finger_width, 0.6 * finger_width), np.degrees(angle)), 1, cv2.FILLED)
    is_glove = random.random() < 0.35
    tone = random.uniform(0, 2)
    colour = sample_colour(random) if is_glove else np.array([np.interp(tone, (0, 1, 2), row) for row in _SKIN_BGR.T])
    roundness = np.sqrt(np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 3) / (finger_width / 2), 1))
    creases = cv2.resize(generate_noise(random, (20, SIDE), 3), (SIDE, SIDE))
    shading = 1 - random.uniform(0.1, 0.55) * (1 - roundness) + random.uniform(0.01, 0.05) * creases
    shading += 0.08 * generate_noise(random, mask.shape, 40) + (not is_glove) * random.uniform(0, 0.25) * nails
    return _create_cutout(colour * random.normal(1, 0.04, 3) * shading[..., None], mask)


def draw_cloth(random: Generator) -> Cutout:
    mask = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(mask, [cv2.convexHull(random.integers(0, SIDE, (random.integers(5, 12), 2), np.int32))], 1)
    folds = cv2.resize(generate_noise(random, (SIDE, 40), random.uniform(6, 30)), (SIDE, SIDE))
    shading = 1 + random.uniform(0.02, 0.2) * folds + random.uniform(0, 0.1) * generate_noise(random, mask.shape, 1.5)
    stripes = (np.arange(SIDE) // random.integers(3, 25) % 2 * (random.random() < 0.3))[:, None, None]
    return _create_cutout(np.where(stripes, sample_colour(random), sample_colour(random)) * shading[..., None], mask)


def draw_flower(random: Generator) -> Cutout:
    y, x = (np.mgrid[:SIDE, :SIDE] - SIDE / 2) / (SIDE / 2)
    radius, angle = np.hypot(x, y / random.uniform(0.6, 1)), np.arctan2(y, x)
    petals = np.abs(np.cos(angle * random.choice([4, 5, 5, 6, 12, 20]) / 2)) ** random.uniform(0.3, 1)
    mask = radius < 0.93 - random.uniform(0.25, 0.65) * (1 - petals) + 0.03 * generate_noise(random, x.shape, 25)
    shading = 0.72 + 0.25 * petals + 0.05 * generate_noise(random, x.shape, 20)
    bgr = np.array(_PETAL_BGR[random.integers(len(_PETAL_BGR))]) * random.normal(1, 0.05, 3) * shading[..., None]
    stamens = np.array([40, random.uniform(120, 205), 215]) * (1 + 0.2 * generate_noise(random, x.shape, 4))[..., None]
    return _create_cutout(np.where((radius < random.uniform(0.1, 0.33))[..., None], stamens, bgr), mask.view(np.uint8))


def draw_tag(random: Generator) -> Cutout:
    """Returns a flat rectangle or disc of any colour, plain or with text or a ruler's ticks."""
    mask, height = np.zeros((SIDE, SIDE), np.uint8), int(random.integers(20, SIDE - 4))
    top = (SIDE - height) // 2
    if random.random() < 0.2:
        cv2.circle(mask, (SIDE // 2, SIDE // 2), SIDE // 2 - 2, 1, cv2.FILLED)
    else:
        mask[top : top + height, 2:-2] = 1
    bgr = clip_to_uint8(sample_colour(random, allow_green=True) + 2 * generate_noise(random, mask.shape, 60)[..., None])
    ink = (int(random.choice([10, 10, 240])),) * 3
    if random.random() < 0.5:
        cv2.putText(bgr, f"P{random.integers(10**4)}", (15, 110), 0, random.uniform(0.6, 1.6), ink, 2)
    if random.random() < 0.3:
        bgr[top : top + 10, :: random.integers(4, 12)] = ink
    return _create_cutout(bgr, mask)
