"""Labels photos with the teacher, and merges these model labels with the datasets' own."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from torch import nn

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.datasets.sample import (
    INSTANCE_CHANNEL,
    LEAF_CHANNEL,
    LESION_CHANNEL,
    MAX_INSTANCES,
    PROBABILITY_SCALE,
    UNKNOWN,
    Sample,
    is_positive,
)
from crop_severity_ros.perception.postprocess.leaf_splitting import split_leaves
from crop_severity_ros.training.data.targets import compute_shape_targets
from crop_severity_ros.training.validation import predict_logits

_FLIPS = ((), (2, 3))
_MIN_INSTANCE_CELLS = 25
_MAX_DEPTH_ERROR = 0.12
_FULLY_LABELLED = ("coffee/", "soil-wheat/", "strawberry-lab/healthy/")
_HUMAN_LEAF_MASKS = ("canopy/",)
_HUMAN_LESION_MASKS = ("field-lesions/",)
_DISEASED = (
    "plantdoc/diseased/",
    "coffee-field/rust/",
    "bean/angular",
    "bean/bean_rust",
    "strawberry-leaves/angular",
    "strawberry-leaves/leaf",
    "strawberry-lab/leaf",
)
_MILDEW = "strawberry-leaves/powdery"
_MIN_DISEASED_FRACTION = 0.002


def _select_consistent_instances(leaf: Bytes, shape: Floats) -> Bytes:
    """Returns the ids of the leaves whose outline reproduces the predicted depth. Uncertain outlines do not."""
    all_ids = split_leaves(leaf, shape, shape[0])[0]
    largest = np.argsort(-np.bincount(all_ids.ravel())[1:])[:MAX_INSTANCES] + 1
    lookup = np.zeros(int(all_ids.max()) + 1, np.uint8)
    lookup[largest] = np.arange(1, len(largest) + 1)
    instance_ids = lookup[all_ids]
    depth = compute_shape_targets(np.dstack([leaf * PROBABILITY_SCALE, leaf, instance_ids]))[..., 1] / PROBABILITY_SCALE
    cell_ids = instance_ids[2::4, 2::4].ravel()
    areas = np.bincount(cell_ids, minlength=MAX_INSTANCES + 1)
    errors = np.bincount(cell_ids, np.abs(depth - shape[1]).ravel(), MAX_INSTANCES + 1) / areas.clip(1)
    selected: Bytes = instance_ids * ((areas >= _MIN_INSTANCE_CELLS) & (errors < _MAX_DEPTH_ERROR))[instance_ids]
    return selected


def _encode_prediction(tissue: Floats, shape: Floats) -> bytes:
    """Returns a lossless WebP image with the channels of `Sample.labels`. Coarse probabilities keep it small."""
    leaf, lesion = tissue[LEAF_CHANNEL], tissue[LESION_CHANNEL]
    mask = ((leaf > 0.5) | (lesion > 0.5)).view(np.uint8)
    channels = [mask * PROBABILITY_SCALE, np.rint(lesion * 10) * (PROBABILITY_SCALE // 10)]
    labels = np.dstack([*channels, _select_consistent_instances(mask, shape)]).astype(np.uint8)
    return cv2.imencode(".webp", labels)[1].tobytes()


def create_pseudo_labels(teacher: nn.Module, samples: list[Sample], input_pixels: int) -> dict[str, bytes]:
    """Returns the encoded prediction for each sample that is not fully labelled, by name."""
    selected = [sample for sample in samples if not sample.name.startswith(_FULLY_LABELLED)]
    with ThreadPoolExecutor() as pool:
        futures = {
            sample.name: pool.submit(_encode_prediction, tissue.sigmoid().cpu().numpy(), shape.sigmoid().cpu().numpy())
            for sample, tissue, shape in predict_logits(teacher, selected, input_pixels, _FLIPS)
        }
        return {name: future.result() for name, future in futures.items()}


def _merge_instances(labels: Bytes, predicted_ids: Bytes) -> None:
    """Adds the predicted leaves that do not overlap an annotated one."""
    unassigned = (labels[..., INSTANCE_CHANNEL] == 0) & is_positive(labels[..., LEAF_CHANNEL])
    areas = np.bincount(predicted_ids.ravel(), minlength=MAX_INSTANCES + 1)
    is_new = np.bincount(predicted_ids[unassigned], minlength=MAX_INSTANCES + 1) > 0.8 * areas
    is_new[0] = False
    new_ids = np.cumsum(is_new) + labels[..., INSTANCE_CHANNEL].max()
    labels[unassigned, INSTANCE_CHANNEL] = (new_ids * (is_new & (new_ids <= MAX_INSTANCES)))[predicted_ids[unassigned]]


def _merge_lesions(sample: Sample, probability: Bytes, leaf: Bytes) -> Bytes:
    own = sample.labels[..., LESION_CHANNEL]
    if sample.name.startswith(_HUMAN_LESION_MASKS):
        return own
    if not own.any():  # The photo is healthy by its class. A confident prediction is probably a real blemish.
        return np.where(probability > 0.7 * PROBABILITY_SCALE, UNKNOWN, own)
    is_diseased = sample.name.startswith(_DISEASED)
    # The class is evidence that the teacher did not have, so a diseased photo gets a lower threshold.
    lesion = np.clip(2.5 * (probability - (0.12 if is_diseased else 0.25) * PROBABILITY_SCALE), 0, leaf)
    if sample.name.startswith(_MILDEW):  # Every leaflet with mildew is outlined.
        return np.where(sample.labels[..., INSTANCE_CHANNEL] > 0, lesion, UNKNOWN * (lesion > PROBABILITY_SCALE // 2))
    if is_diseased and np.count_nonzero(is_positive(lesion)) < _MIN_DISEASED_FRACTION * np.count_nonzero(leaf):
        return np.where(leaf > lesion + PROBABILITY_SCALE // 2, UNKNOWN, lesion)  # The teacher missed the lesions.
    return lesion


def merge_pseudo_labels(sample: Sample, encoded: bytes | None) -> Sample:
    """Human masks take priority. The prediction `encoded` replaces colour heuristics and fills unknown pixels."""
    if encoded is None:
        return sample
    predicted = np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR))
    labels, size = sample.labels.copy(), sample.bgr.shape[1::-1]
    leaf, lesion_probability, _ = cv2.split(cv2.resize(predicted, size))
    if not sample.name.startswith(_HUMAN_LEAF_MASKS):
        is_unannotated = labels[..., INSTANCE_CHANNEL] == 0
        labels[is_unannotated, LEAF_CHANNEL] = leaf[is_unannotated]
    labels[..., LESION_CHANNEL] = _merge_lesions(sample, lesion_probability, labels[..., LEAF_CHANNEL])
    labels[is_positive(labels[..., LESION_CHANNEL]), LEAF_CHANNEL] = PROBABILITY_SCALE
    _merge_instances(labels, cv2.resize(predicted[..., INSTANCE_CHANNEL], size, interpolation=cv2.INTER_NEAREST_EXACT))
    return Sample(sample.name, sample.bgr, labels)
