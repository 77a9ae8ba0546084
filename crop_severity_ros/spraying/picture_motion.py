"""Checks that the ground moves through the picture as odometry says it should."""

from collections import deque

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.spraying.state import Hold, State
from crop_severity_ros.spraying.track import Track

_PAIR_SECONDS = (0.06, 0.3)
_OFFSETS = np.arange(-50, 51) * 0.02
_NO_OFFSET = 50
_FIT_EVERY = 4
_RECENT = 4
_SEARCH_FRACTION = 0.3
"""The largest shift that can be measured, as a fraction of the view's length."""
_MIN_CORRELATION = 0.8
_MIN_OUT_OF_RANGE_CORRELATION = 0.98
"""Where the expected shift is too large to measure, the next plant of a regular row reaches _MIN_CORRELATION."""


def _shift(earlier: Bytes, later: Bytes, cell: float, expected_shift: float) -> float | None:
    """How far the vehicle went forward between two rasters of canopy, if they have enough pattern to tell."""
    rows, columns = earlier.shape
    left, top = int(columns * _SEARCH_FRACTION), rows // 10
    patch = earlier[top : rows - top, left : columns - left]
    if not patch.size or cv2.meanStdDev(patch)[1].item() < 25:
        return None
    scores = cv2.matchTemplate(later, patch, cv2.TM_CCOEFF_NORMED).max(axis=0)
    best = int(scores.argmax())
    rivals = scores[np.abs(np.arange(len(scores)) - best) * cell > 0.04]
    min_correlation = _MIN_OUT_OF_RANGE_CORRELATION if abs(expected_shift) > 0.85 * left * cell else _MIN_CORRELATION
    if scores[best] < min_correlation or rivals.max(initial=0) > scores[best] - 0.08 or best in (0, len(scores) - 1):
        return None
    before, peak, after = scores[best - 1 : best + 2].tolist()
    return float(left - best - (after - before) / (2 * (2 * peak - before - after) + 1e-9)) * cell


class PictureMotion:
    """A constant error in the stamps shows only while the speed changes, so that finding stays until disproved."""

    def __init__(self, cell: float, left_of_origin: float, time_offset: float) -> None:
        self._cell, self._left, self._time_offset = cell, left_of_origin, time_offset
        self._earlier: tuple[float, Bytes] | None = None
        self._pairs: deque[tuple[float, float, float]] = deque(maxlen=36)
        self._count = 0
        self.offset: Hold | None = None
        self._mismatch: Hold | None = None

    @property
    def hold(self) -> Hold | None:
        return self.offset or self._mismatch

    def forget_motion(self) -> None:
        self._earlier = None
        self._pairs.clear()

    def add(self, stamp: float, canopy: Bytes, track: Track) -> None:
        if self._earlier and abs(stamp - self._earlier[0]) < _PAIR_SECONDS[0]:
            return
        canopy = cv2.resize(canopy, (canopy.shape[1], max(len(canopy) // 3, 1)))  # Only its length must be exact.
        earlier, self._earlier = self._earlier, (stamp, canopy)
        if earlier is None or not 0 < stamp - earlier[0] <= _PAIR_SECONDS[1]:
            return
        expected_shift = np.diff(track.travelled(np.array([earlier[0], stamp]), self._left)).item()
        if (shift := _shift(earlier[1], canopy, self._cell, expected_shift)) is not None:
            self._pairs.append((earlier[0], stamp, shift))
            self._count += 1
            if self._count % _FIT_EVERY == 0:
                self._judge(track)

    def _judge(self, track: Track) -> None:
        pairs = np.array(self._pairs)
        expected = np.diff(track.travelled(pairs[:, :2] + _OFFSETS[:, None, None], self._left))[..., 0]
        seen, as_stamped = pairs[:, 2], expected[_NO_OFFSET]
        moving = np.maximum(np.abs(seen), np.abs(as_stamped))[-_RECENT:] > 0.01
        if moving.all():
            off = (np.abs(seen - as_stamped) > 0.01 + 0.35 * np.abs(as_stamped))[-_RECENT:]
            why = f"the picture moved {seen[-1]:.2f} m where odometry moved {as_stamped[-1]:.2f} m"
            advice = "check the camera's yaw, z and time_offset, and canopy_height"
            self._mismatch = Hold(State.PICTURE_DISAGREES, f"{why}; {advice}") if off.mean() > 0.5 else None

        usable = np.isfinite(expected).all(axis=0)
        if usable.sum() < 12:
            return
        seen, expected = seen[usable], expected[:, usable]
        # Leaves above or below canopy_height seem faster or slower, so the scale is fitted too.
        scale = np.clip(expected @ seen / ((expected**2).sum(axis=1) + 1e-9), 0.75, 1.33)
        misfit = np.abs(seen - scale[:, None] * expected).mean(axis=1)
        best = int(misfit.argmin())
        clearly_worse = misfit > 2 * misfit[best] + 0.001
        if clearly_worse[_NO_OFFSET] and abs(_OFFSETS[best]) > 0.05:
            fitting = self._time_offset + _OFFSETS[best]
            self.offset = Hold(State.PICTURE_DISAGREES, f"its stamps are off; time_offset {fitting:.2f} would fit")
        elif clearly_worse[np.abs(_OFFSETS) > 0.11].all() and abs(_OFFSETS[best]) < 0.05:
            self.offset = None
