"""Alpha compositing of a cutout, with its labels, onto a scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes

_SHADOW_MARGIN_PIXELS = 8


@dataclass(frozen=True)
class Cutout:
    """One leaf, lesion or other object. A procedural leaf points to the right."""

    bgr: Bytes
    mask: Bools
    labels: Bytes
    """Per-pixel labels, with the same channels as the labels of the destination scene."""


def paste_cutout(
    scene: Bytes,
    labels: Bytes,
    cutout: Cutout,
    centre: tuple[float, float],
    angle_degrees: float,
    scale: float,
    shadow_opacity: float,
) -> None:
    """Composites `cutout` onto `scene` and `labels` in place, with a drop shadow."""
    height, width = cutout.mask.shape
    transform = cv2.getRotationMatrix2D((width / 2, height / 2), angle_degrees, scale)
    half_extent = np.abs(transform[:, :2]) @ (width / 2, height / 2) + _SHADOW_MARGIN_PIXELS
    left, top = np.maximum(centre - half_extent, 0).astype(int)
    right, bottom = np.minimum(centre + half_extent, scene.shape[1::-1]).astype(int)
    if right <= left or bottom <= top:
        return
    transform[:, 2] += (centre[0] - left - width / 2, centre[1] - top - height / 2)
    size, window = (right - left, bottom - top), np.s_[top:bottom, left:right]
    alpha = cv2.warpAffine(cutout.mask.astype(np.float32), transform, size)
    shadow = cv2.blur(np.roll(alpha, (3, 2), (0, 1)), (7, 7))
    background = cv2.multiply(scene[window], cv2.merge([1 - shadow_opacity * shadow] * 3), dtype=cv2.CV_8U)
    # Bilinear sampling aliases when it reduces an image, so the source is low-pass filtered first.
    source = cv2.blur(cutout.bgr, (round(1 / scale),) * 2) if scale < 0.6 else cutout.bgr
    foreground = cv2.warpAffine(source, transform, size, borderMode=cv2.BORDER_REPLICATE)
    scene[window] = cv2.blendLinear(foreground, background, alpha, 1 - alpha)
    warped = cv2.warpAffine(cutout.labels, transform, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    labels[window] = cv2.copyTo(warped, (alpha > 0.5).view(np.uint8), labels[window].copy())
