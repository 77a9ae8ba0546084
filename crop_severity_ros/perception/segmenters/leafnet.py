"""The segmenter of the `default` pipeline."""

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.grading.segmentation import LESION, Segmentation
from crop_severity_ros.perception.backends.factory import open_backend
from crop_severity_ros.perception.input_size import (
    COMMON_FRAME_SIZES,
    SEARCH_ZOOM,
    Size,
    compute_input_size,
    compute_zoomed_size,
)
from crop_severity_ros.perception.model_directory import ModelDirectory
from crop_severity_ros.perception.postprocess.decoding import decode_certainty, decode_class_mask
from crop_severity_ros.perception.postprocess.leaf_splitting import split_leaves


class LeafNetSegmenter:
    def __init__(self, directory: ModelDirectory, device: str, thread_count: int) -> None:
        self.model = directory.name
        self.input_pixels = directory.card.input_pixels
        self.leaf_length_range: tuple[int, int] | None = directory.card.leaf_length_pixels
        # Above twice the input's longer side, so that the resize to the input size averages the JPEG noise.
        self.min_source_side = compute_input_size(4, 3, 6 * self.input_pixels)[0]
        static_sizes = [compute_input_size(*size, self.input_pixels) for size in COMMON_FRAME_SIZES]
        static_sizes.append(compute_zoomed_size(*COMMON_FRAME_SIZES[-1], self.input_pixels, SEARCH_ZOOM))
        self._backend = open_backend(directory, device, thread_count, static_sizes)
        self.device = self._backend.description

    def segment(self, image: Bytes, input_size: Size | None = None) -> Segmentation:
        height, width = image.shape[:2]
        _, scores, shape = self._backend.run(image, input_size or compute_input_size(width, height, self.input_pixels))
        class_mask = decode_class_mask(scores)
        leaf_ids, confidence = split_leaves(class_mask, shape, decode_certainty(scores))
        return Segmentation(leaf_ids, class_mask == LESION, confidence, width, height)
