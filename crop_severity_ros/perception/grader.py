"""The public entry point from an image to its grades."""

import threading
from pathlib import Path
from typing import get_args

import numpy as np

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import FrameGrades
from crop_severity_ros.grading.profile import load_profile
from crop_severity_ros.grading.severity import Subject, grade_segmentation
from crop_severity_ros.imaging.size_limits import check_image_size
from crop_severity_ros.imaging.source import SourceImage
from crop_severity_ros.perception.quality import check_image_quality
from crop_severity_ros.perception.scale_selection import segment_at_leaf_scale
from crop_severity_ros.perception.segmenters.factory import open_segmenter


class Grader:
    """Loads a profile and a model, each by name or path, and grades frames. Thread-safe; inference is serialised.

    `device` is auto, cpu, cuda, cuda:N or cpu-float. `threads` limits the CPU backend; 0 means up to four.
    """

    def __init__(
        self, profile: str | Path = "general", model: str | Path = "default", device: str = "auto", threads: int = 0
    ) -> None:
        self.profile = load_profile(profile)
        self._segmenter = open_segmenter(model, self.profile, device, threads)
        self.model = self._segmenter.model
        self._inference_lock = threading.Lock()

    @property
    def device(self) -> str:
        """A description of where and how the network runs."""
        return self._segmenter.device

    @property
    def enough_side(self) -> int:
        """The `side` to give to `decode_reduced`."""
        return self._segmenter.min_source_side

    @property
    def leaf_length_range(self) -> tuple[int, int] | None:
        """The leaf lengths in pixels that the model was trained for; None for weights without a model card."""
        return self._segmenter.leaf_length_range

    def grade(self, bgr: Bytes, subject: Subject = "all", size: tuple[int, int] | None = None) -> FrameGrades:
        """`bgr` is height x width x 3 bytes. `subject` grades all leaves, the largest, or the one at the centre.

        If `bgr` is a reduced copy, `size` is the original's width and height, and results are in the original's pixels.
        """
        if not isinstance(bgr, np.ndarray) or bgr.dtype != np.uint8 or bgr.shape[2:] != (3,):
            actual = f"{bgr.dtype} of shape {bgr.shape}" if isinstance(bgr, np.ndarray) else type(bgr).__name__
            raise InputError(f"expected a BGR image, uint8 of shape (height, width, 3), but got {actual}")
        if subject not in get_args(Subject):
            raise InputError(f"subject '{subject}' is not one of {', '.join(get_args(Subject))}")
        check_image_size(bgr.shape[1], bgr.shape[0])
        size = size or (bgr.shape[1], bgr.shape[0])
        check_image_size(*size)
        source = SourceImage(bgr, size)
        with self._inference_lock:
            segmentation, zoom = segment_at_leaf_scale(self._segmenter, source)
        quality = check_image_quality(source, segmentation, zoom, self.leaf_length_range)
        return grade_segmentation(segmentation, self.profile, self.model, subject, quality)
