"""Whether a camera's ground resolution can show a lesion, and which of two views is the finer."""

import math

import numpy as np

from crop_severity_ros.arrays import Bytes, Floats

MIN_LEAF_LENGTH_PIXELS = 60
"""The network misses lesions on leaves that are shorter than this."""
_RANKS_PER_OCTAVE = 8
_COARSE_RANK_COUNT = 4 * _RANKS_PER_OCTAVE
RANK_MARGIN = 5
"""A view overrules another if its rank is higher by this much, which is a factor of 1.5 in resolution."""
MIN_SUFFICIENT_RANK = RANK_MARGIN + _COARSE_RANK_COUNT + RANK_MARGIN
"""The lowest rank of a view that can show a lesion."""


def compute_max_pixel_size(leaf_length: float) -> float:
    """Returns the largest pixel size on the canopy, in metres, at which leaves of `leaf_length` show lesions."""
    return leaf_length / MIN_LEAF_LENGTH_PIXELS


def rank_resolution(pixel_size: Floats, leaf_length: float) -> Bytes:
    """Maps pixel sizes in metres to a logarithmic rank that rises with resolution.

    Every rank overrules 0, and every sufficient rank overrules every insufficient one. The rank saturates at twice the
    required resolution, where a finer view shows no more lesions.
    """
    steps = np.floor(_RANKS_PER_OCTAVE * np.log2(compute_max_pixel_size(leaf_length) / pixel_size) + 1e-3)
    steps = np.nan_to_num(steps, nan=-_COARSE_RANK_COUNT).clip(-_COARSE_RANK_COUNT, _RANKS_PER_OCTAVE)
    ranks: Bytes = (MIN_SUFFICIENT_RANK + steps - RANK_MARGIN * (steps < 0)).astype(np.uint8)
    return ranks


def describe_low_resolution(
    pixel_size: float, leaf_length: float, image_size: tuple[int, int], camera_z: float, canopy_height: float
) -> str | None:
    """Returns the image size and the camera height that would be sufficient, or None if `pixel_size` is."""
    if rank_resolution(np.array(pixel_size), leaf_length) >= MIN_SUFFICIENT_RANK:
        return None
    max_pixel_size = compute_max_pixel_size(leaf_length)
    ratio = pixel_size / max_pixel_size
    width, height = (math.ceil(side * ratio - 1e-2) for side in image_size)
    max_z = math.floor(100 * (canopy_height + (camera_z - canopy_height) / ratio)) / 100
    return (
        f"too coarse at {1000 * pixel_size:.2f} mm per pixel, so ground with no visible lesion is unseen, not clean. "
        f"leaf_length {leaf_length:g} m needs at most {1000 * max_pixel_size:.2f} mm per pixel: "
        f"use at least {width}x{height} pixels, or lower the camera to z = {max_z:.2f} m, which narrows its view"
    )
