"""An image whose finer resolutions are decoded on demand."""

import math

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.imaging.decoding import OriginalSize, decode_reduced

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in frame pixels; the last two are exclusive."""


class SourceImage:
    """`bgr` is a frame of `size` (width, height), or a reduced copy of it."""

    def __init__(self, bgr: Bytes, size: tuple[int, int]) -> None:
        self.bgr = bgr
        self.width, self.height = size
        self.box: Box = (0, 0, self.width, self.height)
        self._content = size.content if isinstance(size, OriginalSize) and size.matches(bgr) else None
        self.max_scale = 1.0 if self._content else bgr.shape[1] / self.width
        """Available pixels per frame pixel."""

    def crop(self, box: Box, min_scale: float) -> Bytes:
        """Returns a view of `box` with at least `min_scale` pixels per frame pixel, or else with `max_scale`."""
        if self._content and self.bgr.shape[1] < min(min_scale, 1) * self.width:
            self.bgr, _ = decode_reduced(self._content, math.ceil(min_scale * max(self.width, self.height)))
        x_scale, y_scale = self.bgr.shape[1] / self.width, self.bgr.shape[0] / self.height
        left, top, right, bottom = box
        return self.bgr[
            int(top * y_scale) : math.ceil(bottom * y_scale), int(left * x_scale) : math.ceil(right * x_scale)
        ]
