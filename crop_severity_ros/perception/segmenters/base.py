"""The segmenter protocol."""

from typing import Protocol

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.perception.input_size import Size


class Segmenter(Protocol):
    """One pass of a model, from pixels to leaf ids."""

    model: ModelName
    device: str
    """A description of where and how the network runs."""
    input_pixels: int
    """The input area of the first pass."""
    leaf_length_range: tuple[int, int] | None
    """The leaf lengths that the network was trained for, in input pixels. None disables scale selection."""
    min_source_side: int
    """The longer side to which an image may be reduced before the first pass."""

    def segment(self, image: Bytes, input_size: Size | None = None) -> Segmentation:
        """Segments the BGR `image` at `input_size`, by default that of the first pass."""
