"""One photo's ground truth, in any label format."""

from dataclasses import dataclass

import numpy as np

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.segmentation import Segmentation

ImageShape = tuple[int, int]
"""Height and width."""


@dataclass(frozen=True, eq=False)
class GroundTruth(Segmentation):
    ignore_mask: Bools
    """Diseased leaves whose lesions are not annotated."""

    @property
    def severity(self) -> float:
        """NaN if there is no leaf, or some lesions are not annotated."""
        leaf = np.count_nonzero(self.leaf_ids)
        return np.count_nonzero(self.lesion) / leaf if leaf and not self.ignore_mask.any() else float("nan")


def create_ground_truth(ids: Bytes, lesion: Bools, ignore_mask: Bools) -> GroundTruth:
    return GroundTruth(
        ids.astype(np.uint16), lesion, np.ones(int(ids.max()) + 1), ids.shape[1], ids.shape[0], ignore_mask
    )


def check_label_shape(labels: ImageShape, photo: ImageShape) -> None:
    if labels != photo:
        raise InputError(
            f"made for an image of {labels[1]}x{labels[0]}, but the upright photo is {photo[1]}x{photo[0]}"
        )
