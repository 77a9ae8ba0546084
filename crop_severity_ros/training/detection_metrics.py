"""The metrics of the papers' tables: precision, recall and mAP50 of boxes and of masks, parameters and GFLOPs."""

import math
from pathlib import Path

import numpy as np
from ultralytics.utils.metrics import ap_per_class, bbox_ioa
from ultralytics.utils.torch_utils import get_flops

from crop_severity_ros.arrays import Bools, Floats
from crop_severity_ros.datasets.sample import Sample
from crop_severity_ros.networks.yolo import assemble
from crop_severity_ros.perception.backends.factory import open_backend
from crop_severity_ros.perception.model_directory import open_model
from crop_severity_ros.perception.postprocess.instances import find_instances
from crop_severity_ros.training.tasks.instance_segmentation import extract_instances

_MIN_CONFIDENCE = 0.001


def match_detections(iou: Floats) -> Bools:
    """Returns whether each row of `iou`, a detection in order of confidence, matches a true instance at 0.5."""
    remaining, is_matched = iou.copy(), np.zeros(len(iou), bool)
    for index, row in enumerate(remaining):
        if row.max(initial=0) >= 0.5:
            is_matched[index], remaining[:, row.argmax()] = True, 0
    return is_matched


def compute_detection_metrics(model: str | Path, samples: list[Sample]) -> dict[str, float]:
    """Precision and recall are at the confidence with the best F1, and all are means over the classes."""
    directory = open_model(model)
    card, runtime = directory.card, open_backend(directory, "cpu", 0)
    assert card.pipeline != "default" and card.architecture
    matched: dict[str, list[Bools]] = {"box": [], "mask": []}
    confidence, predicted_classes, true_classes = [], [], []
    for sample in samples:
        image, detections = find_instances(runtime, math.isqrt(card.input_pixels), sample.bgr, _MIN_CONFIDENCE)
        ids, class_ids, boxes = extract_instances(sample.resize(*image.shape[1::-1]).labels, card.pipeline)
        intersection = np.array(
            [np.bincount(ids[item.window][item.mask], minlength=len(class_ids) + 1) for item in detections]
        )
        intersection = intersection.reshape(len(detections), len(class_ids) + 1)
        mask_iou = (
            intersection / (intersection.sum(1, keepdims=True) + np.bincount(ids.ravel()) - intersection).clip(1)
        )[:, 1:]
        box_iou = bbox_ioa(np.array([item.box for item in detections]).reshape(-1, 4), boxes, iou=True)
        same_class = np.equal.outer([item.kind for item in detections], class_ids)
        matched["box"].append(match_detections(box_iou * same_class))
        matched["mask"].append(match_detections(mask_iou * same_class))
        confidence += [item.confidence for item in detections]
        predicted_classes += [item.kind for item in detections]
        true_classes += class_ids.tolist()
    metrics: dict[str, float] = {}
    for name, is_matched in matched.items():
        _, _, precision, recall, _, average, *_ = ap_per_class(
            np.concatenate(is_matched)[:, None],
            np.array(confidence),
            np.array(predicted_classes),
            np.array(true_classes),
        )
        metrics |= {f"{name}_precision": precision.mean(), f"{name}_recall": recall.mean()}
        metrics[f"{name}_map50"] = average.mean()
    network = assemble(card.architecture, card.classes).eval().fuse(verbose=False)
    metrics |= {"million_weights": sum(item.numel() for item in network.parameters()) / 1e6}
    return {name: round(float(value), 4) for name, value in (metrics | {"gflops": get_flops(network)}).items()}


METRIC_DESCRIPTIONS = {
    "box_precision": "share of the boxes found that are true",
    "box_recall": "share of the true boxes that are found",
    "box_map50": "mean average precision of boxes, at IoU 0.5",
    "mask_precision": "the same for masks",
    "mask_recall": "",
    "mask_map50": "",
    "million_weights": "parameters, in millions",
    "gflops": "for an image of 640 x 640",
}
