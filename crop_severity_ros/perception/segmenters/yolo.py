"""The segmenter of the papers' pipelines: YOLO finds leaves, and YOLO or the profile's HSV ranges find lesions."""

from collections.abc import Sequence

import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Integers
from crop_severity_ros.datasets.label_mapping import Role
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.profile import HsvRanges
from crop_severity_ros.grading.segmentation import Segmentation, find_adjacent_leaves
from crop_severity_ros.perception.backends.base import Backend
from crop_severity_ros.perception.input_size import Size
from crop_severity_ros.perception.postprocess.instances import Instance, find_instances
from crop_severity_ros.perception.segmenters.hsv import MAX_HSV_SIDE, add_hsv_lesions


def _rasterize_leaves(leaves: list[Instance], roles: Sequence[Role], shape: tuple[int, ...]) -> tuple[Integers, Bools]:
    """Returns leaf ids, and for each id whether any detection of it has the role diseased-leaf.

    The more confident leaf keeps a shared pixel. A leaf that loses half of its pixels is a duplicate detection.
    """
    ids, is_diseased = np.zeros(shape[:2], np.uint16), np.zeros(len(leaves) + 1, bool)
    for leaf_id, leaf in enumerate(leaves, 1):
        unassigned = leaf.mask & (ids[leaf.window] == 0)
        if 2 * np.count_nonzero(unassigned) > np.count_nonzero(leaf.mask):
            ids[leaf.window][unassigned] = leaf_id
        if roles[leaf.kind] == "diseased-leaf":
            is_diseased[np.bincount(ids[leaf.window][leaf.mask], minlength=2)[1:].argmax() + 1] = True
    return ids, is_diseased


def combine_instances(
    resized: Bytes, instances: list[Instance], roles: Sequence[Role], ranges: HsvRanges, bgr: Bytes
) -> Segmentation:
    """`resized` and `instances` are the results of `find_instances` for `bgr`."""
    leaves = [instance for instance in instances if roles[instance.kind] in ("leaf", "diseased-leaf")]
    ids, is_diseased = _rasterize_leaves(leaves, roles, resized.shape)
    lesion = np.zeros(ids.shape, bool)
    for instance in instances:
        if roles[instance.kind] == "lesion":
            lesion[instance.window] |= instance.mask
    for window, component, leaf_id in find_adjacent_leaves(ids, lesion) if lesion.any() else ():
        ids[window][component] = leaf_id
    confidence = np.array([0, *(leaf.confidence for leaf in leaves)])
    segmentation = Segmentation(ids, lesion & (ids > 0), confidence, bgr.shape[1], bgr.shape[0])
    return add_hsv_lesions(segmentation, is_diseased, bgr, ranges) if is_diseased.any() else segmentation


class YoloSegmenter:
    def __init__(
        self,
        model: ModelName,
        backend: Backend,
        input_side: int,
        roles: Sequence[Role],
        hsv_ranges: HsvRanges,
        leaf_length_range: tuple[int, int] | None = None,
    ) -> None:
        self.model, self.device = model, backend.description
        self.input_pixels, self.leaf_length_range = input_side**2, leaf_length_range
        self.min_source_side = MAX_HSV_SIDE
        self._backend, self._input_side, self._roles, self._hsv_ranges = backend, input_side, roles, hsv_ranges

    def segment(self, image: Bytes, input_size: Size | None = None) -> Segmentation:
        resized, instances = find_instances(self._backend, max(input_size or [self._input_side]), image)
        return combine_instances(resized, instances, self._roles, self._hsv_ranges, image)
