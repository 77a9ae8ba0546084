"""The papers' augmentations, and those of Ultralytics that both leave on: mosaic, zoom and HSV jitter."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, MAX_INSTANCES, Sample
from crop_severity_ros.networks.architecture import Method
from crop_severity_ros.perception.postprocess.instances import PADDING_VALUE

_MOSAIC_PROBABILITY = 0.6
_CORNERS = ((1, 1), (0, 1), (1, 0), (0, 0))


def sample_layout(random: Generator, sample_photo: Callable[[Generator], Sample], side: int, method: Method) -> Sample:
    """One photo or a mosaic of four, zoomed, moved and mirrored. Nothing is stretched."""
    bgr, labels = np.full((side, side, 3), PADDING_VALUE, np.uint8), np.zeros((side, side, 3), np.uint8)
    mosaic = random.random() < _MOSAIC_PROBABILITY
    zoom = random.uniform(0.5, 1.5) if mosaic else random.uniform(0.7, 1.3)
    mosaic_centre = side * (0.5 + random.uniform(-1, 1, 2) * (0.35 if mosaic else 0.1))
    for index, corner in enumerate(_CORNERS if mosaic else [(0.5, 0.5)]):
        photo = sample_photo(random)
        size = np.array(photo.bgr.shape[1::-1])
        scale = zoom * side / size.max()
        signs = np.array([random.choice([-1, 1]), random.choice([-1, 1]) if method == "dedb" else 1])
        centre = mosaic_centre + (0.5 - np.array(corner)) * size * scale
        transform = np.column_stack([np.diag(signs * scale), centre - signs * scale * (size - 1) / 2])
        offset_labels = photo.labels.copy()
        offset_labels[..., INSTANCE_CHANNEL] += (offset_labels[..., INSTANCE_CHANNEL] > 0) * np.uint8(
            index * MAX_INSTANCES
        )
        cv2.warpAffine(photo.bgr, transform, (side, side), bgr, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
        cv2.warpAffine(offset_labels, transform, (side, side), labels, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    return Sample("", bgr, labels)


def _jitter_brightness(random: Generator, bgr: Bytes) -> Bytes:
    return cv2.convertScaleAbs(bgr, alpha=random.uniform(0.7, 1.3))


def _jitter_contrast(random: Generator, bgr: Bytes) -> Bytes:
    gain = random.uniform(0.7, 1.3)
    return cv2.addWeighted(bgr, gain, bgr, 0, (1 - gain) * 128)


def _add_salt_and_pepper(random: Generator, bgr: Bytes) -> Bytes:
    count, noisy = int(random.uniform(0, 0.005) * bgr[..., 0].size), bgr.copy()
    noisy.reshape(-1, 3)[random.integers(bgr[..., 0].size, size=count)] = random.choice([0, 255], (count, 1))
    return noisy


def _add_noise(random: Generator, bgr: Bytes) -> Bytes:
    return cv2.add(bgr, random.standard_normal(bgr.shape, np.float32) * random.uniform(2, 10), dtype=cv2.CV_8U)


def _apply_blur(random: Generator, bgr: Bytes) -> Bytes:
    return cv2.GaussianBlur(bgr, (0, 0), random.uniform(0.4, 1.2))


_AUGMENTATIONS = {
    "carafe-se": (_jitter_brightness, _add_noise),
    "dedb": (_jitter_brightness, _jitter_contrast, _add_salt_and_pepper, _apply_blur),
}


def augment_appearance(random: Generator, bgr: Bytes, method: Method) -> Bytes:
    for augment in _AUGMENTATIONS[method]:
        if random.random() < 0.35:
            bgr = augment(random, bgr)
    levels, (hue, saturation, value) = np.arange(256), random.uniform(-1, 1, 3) * (0.015, 0.7, 0.4)
    table = np.dstack([(levels + 180 * hue) % 180, levels * (1 + saturation), levels * (1 + value)])
    hsv = cv2.LUT(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), table.clip(0, 255).astype(np.uint8))
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
