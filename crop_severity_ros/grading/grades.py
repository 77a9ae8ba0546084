"""The result of grading one frame."""

import enum
import math
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats, Integers
from crop_severity_ros.grading.grid import NO_GRADE, Grid, compute_grid, mark_unknown_cells
from crop_severity_ros.grading.profile import Profile
from crop_severity_ros.grading.segmentation import Segmentation

_MIN_REPORTED_FRACTION = 0.02
_MIN_SIGNIFICANT_FRACTION = 0.1


class Status(enum.IntEnum):
    """The numbers are those of FrameSeverity.status."""

    UNKNOWN = 0
    GRADED = 1
    NO_LEAVES = 2
    BLURRED = 3
    TOO_DARK = 4
    GLARE = 5
    UNREADABLE = 6
    HAZY = 7
    FEATURELESS = 8
    MONOCHROME = 9
    COLOUR_CAST = 10
    CORRUPTED = 11
    LOW_RESOLUTION = 12
    PROCESSING_ERROR = 13

    @property
    def is_usable(self) -> bool:
        """Whether the result describes what was in view."""
        return self in (Status.GRADED, Status.NO_LEAVES)

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class ModelName(NamedTuple):
    name: str
    hash: str


@dataclass(frozen=True, eq=False)
class ImageQuality:
    """The parts of a frame that could not have shown a lesion."""

    cause: Status
    """The main defect."""
    detail: str
    """The cause and its remedy, for the user."""
    is_rejected: bool
    """The whole frame is unusable."""
    unknown_mask: Bools
    """Covers the frame, at a low resolution."""
    unknown_leaves: Bools
    """Indexed by the segmentation's leaf id."""

    @property
    def is_significant(self) -> bool:
        """Whether more is unknown than a few seedlings or shadowed leaves."""
        return bool(self.unknown_mask.mean() >= _MIN_SIGNIFICANT_FRACTION)


class LeafGrade(NamedTuple):
    id: int
    """Its value in `FrameGrades.leaf_ids`: from 1, largest leaf first. Leaves are not followed between frames."""
    box: tuple[int, int, int, int]
    """Left, top, width and height."""
    leaf_pixels: int
    """Lesions included."""
    lesion_pixels: int
    lesion_count: int
    severity: float
    grade: int
    confidence: float
    cut: bool
    """The frame's edge cuts the leaf."""


@dataclass(frozen=True, eq=False)
class FrameGrades:
    """Masks and the grid are computed on first access."""

    status: Status
    leaves: tuple[LeafGrade, ...]
    profile: Profile = field(repr=False)
    model: ModelName
    segmentation: Segmentation = field(repr=False)
    """The segmenter's output, including instances that are not reported."""
    segmentation_ids: Integers = field(repr=False)
    """For each of `leaves`, its id in `segmentation`."""
    quality: ImageQuality | None = field(default=None, repr=False)
    """None if the whole frame could be judged."""

    @property
    def detail(self) -> str:
        """Why the frame, or a part of it, could not be judged, and the remedy. Empty if nearly all was judged."""
        if self.quality is None or (self.leaves and self.quality.unknown_mask.mean() < _MIN_REPORTED_FRACTION):
            return ""
        return self.quality.detail

    @property
    def width(self) -> int:
        return self.segmentation.width

    @property
    def height(self) -> int:
        return self.segmentation.height

    @cached_property
    def leaf_pixels(self) -> int:
        return sum(leaf.leaf_pixels for leaf in self.leaves)

    @cached_property
    def lesion_pixels(self) -> int:
        return sum(leaf.lesion_pixels for leaf in self.leaves)

    @property
    def severity(self) -> float:
        """Pooled over the leaves, from 0 to 1; NaN when there is nothing to grade."""
        return self.lesion_pixels / self.leaf_pixels if self.leaves else math.nan

    @property
    def grade(self) -> int | None:
        return self.profile.get_grade(self.severity)

    def exclude_leaves(self, ids: Container[int]) -> "FrameGrades":
        """Returns the result without the leaves in `ids`. The other leaves keep their ids."""
        is_kept = np.array([leaf.id not in ids for leaf in self.leaves], bool)
        status = Status.NO_LEAVES if self.leaves and not is_kept.any() else self.status
        return replace(
            self,
            status=status,
            leaves=tuple(compress(self.leaves, is_kept)),
            segmentation_ids=self.segmentation_ids[is_kept],
        )

    def _index_by_id(self, name: str, fill_value: float) -> Floats:
        values = np.full(self.leaves[-1].id + 1 if self.leaves else 1, fill_value)
        values[[leaf.id for leaf in self.leaves]] = [getattr(leaf, name) for leaf in self.leaves]
        return values

    @cached_property
    def maps(self) -> tuple[Bytes, Integers]:
        """`mask` and `leaf_ids` at the model's resolution."""
        renumbered = np.zeros(len(self.segmentation.confidence), np.uint16)
        renumbered[self.segmentation_ids] = [leaf.id for leaf in self.leaves]
        ids = renumbered.take(self.segmentation.leaf_ids)
        mask = (ids > 0).view(np.uint8)
        lesion_indices = np.flatnonzero(self.segmentation.lesion)
        has_lesion = self._index_by_id("lesion_pixels", 0) > 0
        mask.ravel()[lesion_indices] += has_lesion[ids.ravel()[lesion_indices]]
        return mask, ids

    @cached_property
    def mask(self) -> Bytes:
        """At the frame's size: 0 not leaf, 1 healthy leaf, 2 lesion."""
        return self.segmentation.resize_to_frame(self.maps[0])

    @cached_property
    def leaf_ids(self) -> Integers:
        """At the frame's size, uint16: each pixel's `LeafGrade.id`, or 0."""
        return self.segmentation.resize_to_frame(self.maps[1])

    @cached_property
    def grid(self) -> Grid:
        grid = compute_grid(
            *self.maps,
            (self.width, self.height),
            self._index_by_id("severity", math.nan).astype(np.float32),
            self._index_by_id("grade", NO_GRADE).astype(np.int8),
        )
        return mark_unknown_cells(grid, self.quality.unknown_mask) if self.quality else grid
