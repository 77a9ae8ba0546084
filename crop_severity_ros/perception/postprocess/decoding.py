"""Decodes the `default` network's outputs, which are on cells of 4 x 4 pixels.

`scores`, H/4 x W/4 x 32 in int8, is above 0 where a cell's 16 pixels are leaf, then where they are lesion. `shape`,
2 x H/4 x W/4 from 0 to 1, is leaf edge and depth into the leaf.
"""

import numpy as np

from crop_severity_ros.arrays import Bytes, Floats, Integers
from crop_severity_ros.networks import STEPS_PER_LOGIT

_CENTRE_PIXEL_INDEX = 5
_PROBABILITIES = 1 / (1 + np.exp(np.abs(np.arange(256).astype(np.int8), dtype=np.float32) / -STEPS_PER_LOGIT))


def decode_class_mask(scores: Integers) -> Bytes:
    """Returns an H x W class mask. A lesion pixel counts as leaf even where the leaf score is negative."""
    # Each uint32 holds one row of a cell.
    packed_rows = np.ascontiguousarray(np.greater(scores, 0).view(np.uint32).transpose(2, 0, 1))
    leaf, lesion = packed_rows[:4], packed_rows[4:]
    return np.ascontiguousarray(((leaf | lesion) + lesion).swapaxes(0, 1)).view(np.uint8).reshape(4 * len(scores), -1)


def decode_certainty(scores: Integers) -> Floats:
    """Returns, for each cell, the joint probability of the leaf and lesion decisions at a central pixel."""
    score_bytes = scores.view(np.uint8)
    certainty: Floats = _PROBABILITIES.take(score_bytes[..., _CENTRE_PIXEL_INDEX]) * _PROBABILITIES.take(
        score_bytes[..., 16 + _CENTRE_PIXEL_INDEX]
    )
    return certainty
