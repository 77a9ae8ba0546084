"""An image with partial labels. Few datasets label everything, so any pixel may be unknown."""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes

LEAF_CHANNEL, LESION_CHANNEL, INSTANCE_CHANNEL = range(3)
PROBABILITY_SCALE, UNKNOWN = 100, 255
MAX_INSTANCES = 49
"""Per photo. Higher ids are reserved for pasted leaves."""


@dataclass(frozen=True)
class Sample:
    name: str
    bgr: Bytes
    labels: Bytes
    """H x W x 3. Leaf and lesion: a probability from 0 to PROBABILITY_SCALE, or UNKNOWN. Instance: an id, or 0."""

    @property
    def pixel_count(self) -> int:
        return int(self.bgr.shape[0] * self.bgr.shape[1])

    def resize(self, width: int, height: int) -> "Sample":
        interpolation = cv2.INTER_AREA if width < self.bgr.shape[1] else cv2.INTER_LINEAR
        return Sample(
            self.name,
            cv2.resize(self.bgr, (width, height), interpolation=interpolation),
            cv2.resize(self.labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT),
        )

    def rescale(self, scale: float) -> "Sample":
        height, width = self.bgr.shape[:2]
        return self.resize(max(round(width * scale), 1), max(round(height * scale), 1))

    def limit_area(self, max_pixels: int) -> "Sample":
        return self if self.pixel_count <= max_pixels else self.rescale((max_pixels / self.pixel_count) ** 0.5)


def create_unknown_labels(bgr: Bytes) -> Bytes:
    labels = np.full_like(bgr, UNKNOWN)
    labels[..., INSTANCE_CHANNEL] = 0
    return labels


def is_positive(channel: Bytes) -> Bools:
    return np.asarray((channel > PROBABILITY_SCALE // 2) & (channel != UNKNOWN))


def dilate_mask(mask: Bools, radius: int) -> Bools:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return np.greater(cv2.dilate(mask.astype(np.uint8), kernel), 0)


def erode_mask(mask: Bools, radius: int) -> Bools:
    return ~dilate_mask(~mask, radius)


def open_mask(mask: Bools, radius: int) -> Bools:
    """Removes the parts of `mask` that are narrower than a disc of `radius`."""
    return dilate_mask(erode_mask(mask, radius), radius)
