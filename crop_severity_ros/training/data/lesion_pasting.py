"""Copy-paste augmentation of photographed lesions, which decorrelates a lesion from its crop."""

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools
from crop_severity_ros.datasets.colour_labels import classify_foliage_colour
from crop_severity_ros.datasets.sample import (
    INSTANCE_CHANNEL,
    LEAF_CHANNEL,
    LESION_CHANNEL,
    PROBABILITY_SCALE,
    Sample,
    dilate_mask,
    is_positive,
)
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout

_MIN_AREA, _MAX_PER_PHOTO, _MAX_LENGTH = 150, 4, 128
_MAX_BLUE = 165
"""Whiter lesions are mildew, which is translucent and looks like a highlight when pasted."""


def extract_lesions(sample: Sample) -> list[Cutout]:
    """Returns the largest lesions that do not touch the image border, without the green inside a loose outline."""
    lesion = is_positive(sample.labels[..., LESION_CHANNEL])
    _, lesion_ids, statistics, _ = cv2.connectedComponentsWithStats(lesion.view(np.uint8))
    cutouts = []
    for lesion_id in np.argsort(-statistics[1:, cv2.CC_STAT_AREA])[:_MAX_PER_PHOTO] + 1:
        x, y, width, height, area = statistics[lesion_id]
        if area < _MIN_AREA or min(x, y, lesion.shape[1] - x - width, lesion.shape[0] - y - height) < 2:
            continue
        window, scale = np.s_[y - 2 : y + height + 2, x - 2 : x + width + 2], min(_MAX_LENGTH / max(width, height), 1)
        bgr = cv2.resize(sample.bgr[window], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        outlined = cv2.resize((lesion_ids[window] == lesion_id).astype(np.uint8), bgr.shape[1::-1]) > 0
        diseased = outlined & ~dilate_mask(classify_foliage_colour(bgr)[0], 1)
        if diseased.sum() > 0.7 * outlined.sum() and bgr[diseased, 0].mean() < _MAX_BLUE:
            cutouts.append(Cutout(bgr, diseased, np.ones_like(bgr)))
    return cutouts


def select_leaf(random: Generator, scene: Sample) -> Bools:
    """Returns the mask of one leaf, chosen in proportion to its area; it is empty if `scene` has no leaf."""
    leaf, instance_ids = is_positive(scene.labels[..., LEAF_CHANNEL]), scene.labels[..., INSTANCE_CHANNEL]
    return np.asarray(leaf & (instance_ids == random.choice(instance_ids[leaf]))) if leaf.any() else leaf


def paste_lesions(random: Generator, scene: Sample, lesions: list[Cutout], leaf_length: float) -> None:
    """Pastes one large lesion or several small ones onto one leaf of `scene`, clipped to that leaf."""
    leaf = select_leaf(random, scene)
    if not leaf.any() or not lesions:
        return
    relative_size = np.exp(random.uniform(*np.log([0.05, 0.9])))
    bgr, coverage = scene.bgr.copy(), np.zeros_like(scene.labels)
    gain = ((cv2.mean(scene.bgr, leaf.view(np.uint8))[1] + 10) / 140) ** 0.6 * random.uniform(0.65, 1.1)
    for index in random.choice(np.flatnonzero(leaf), random.integers(1, 2 + int(0.5 / relative_size))):
        lesion, (y, x) = lesions[random.integers(len(lesions))], divmod(int(index), leaf.shape[1])
        scale = min(relative_size * leaf_length * random.uniform(0.7, 1.3) / max(lesion.mask.shape), 3)
        relit = Cutout(cv2.convertScaleAbs(lesion.bgr, alpha=gain), lesion.mask, lesion.labels)
        paste_cutout(bgr, coverage, relit, (x, y), random.uniform(0, 360), scale, 0)
    kernel_size = 2 * int(random.integers(4)) + 1
    feathered = cv2.blur(coverage[..., 0].astype(np.float32), (kernel_size, kernel_size))
    opacity = np.clip(2 * feathered - 0.9, 0, 1) * leaf * coverage[..., 0]
    scene.bgr[:] = cv2.blendLinear(bgr, scene.bgr, opacity, 1 - opacity)
    scene.labels[opacity > 0.3, LESION_CHANNEL] = PROBABILITY_SCALE
