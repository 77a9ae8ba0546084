"""Untrained Ultralytics networks, with their biases raised until they find things, stand in for a user's."""

import os

import cv2
import numpy as np
import pytest
import torch
from ultralytics import YOLO
from ultralytics.nn.tasks import DetectionModel, SegmentationModel

from crop_severity_ros.networks.ultralytics_weights import read_ultralytics
from crop_severity_ros.networks.yolo import DeployedYolo
from crop_severity_ros.perception import Grader, InputError
from crop_severity_ros.perception.backends.torch_backend import TorchBackend
from crop_severity_ros.perception.postprocess.instances import find_instances


def saved(path, picture, names=("well", "bad"), design="yolo11n-seg.yaml"):
    torch.manual_seed(0)
    model = SegmentationModel(design, nc=len(names), verbose=False)
    model.names = dict(enumerate(names))
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
        model.train()(
            torch.from_numpy(cv2.copyMakeBorder(picture, *[64] * 4, 0, value=[114] * 3)).permute(2, 0, 1)[None] / 255
        )
        for branch in model.model[-1].cv3:
            branch[-1].weight *= 0.1  # Confidences of exactly 1 would tie, and leave the order open.
            branch[-1].bias[:] = -1.1
    torch.save({"model": model, "train_args": {"imgsz": 160, "task": "segment"}}, path)
    return path


@pytest.mark.parametrize("design", ["yolov8n-seg.yaml", "yolo11n-seg.yaml", "yolo26n-seg.yaml"])
def test_masks_are_those_of_ultralytics_at_any_shape(tmp_path, picture, design):
    weights = saved(tmp_path / "best.pt", picture, design=design)
    runtime, theirs = TorchBackend(DeployedYolo(read_ultralytics(weights)[0]), "cpu"), YOLO(weights)
    for size in ((640, 480), (333, 777), (1000, 210)):
        frame = cv2.resize(picture, size)
        seen, found = find_instances(runtime, 160, frame)
        masks = theirs.predict(frame, device="cpu", verbose=False)[0].masks.data.numpy() > 0
        top, left = (np.array(masks.shape[1:]) - seen.shape[:2]) // 2
        expected = masks.sum(0)[top : top + len(seen), left : left + seen.shape[1]]
        layers = np.zeros_like(expected)  # Counted by pixel, since rounding may reorder equally confident masks.
        for each in found:
            layers[each.window] += each.mask
        assert np.abs(layers - expected).sum() < 0.02 * expected.sum()


def test_class_names_are_known_or_given_in_a_file_beside(tmp_path, picture):
    weights = saved(tmp_path / "best.pt", picture, ("Blatt", "Rost"))
    with pytest.raises(InputError, match=r"unknown label 'Blatt'.*best\.classes\.yaml"):
        Grader(model=weights)
    hashes = set()
    for meanings in ("{blatt: healthy tissue, rost: lesion}", "{blatt: leaf, rost: diseased-leaf}"):
        (tmp_path / "best.classes.yaml").write_text(f"format_version: 1\nclasses: {meanings}")
        result = Grader(model=weights).grade(picture)
        assert result.leaves
        assert result.mask.shape == picture.shape[:2]
        hashes.add(result.model.hash)
    assert len(hashes) == 2


@pytest.mark.parametrize("name", ["leaf", "lesion"])
def test_weights_that_cannot_give_a_severity_are_refused(tmp_path, picture, name):
    with pytest.raises(InputError, match="cannot give a severity"):
        Grader(model=saved(tmp_path / "best.pt", picture, [name]))


def test_a_detector_is_refused(tmp_path):
    torch.save({"model": DetectionModel("yolo11n.yaml", verbose=False)}, tmp_path / "boxes.pt")
    with pytest.raises(InputError, match="not a segmentation model"):
        Grader(model=tmp_path / "boxes.pt")


def test_no_code_in_the_file_runs(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="damaged, or holds more"):
        Grader(model=tmp_path / "best.pt")
    assert not (tmp_path / "ran").exists()
