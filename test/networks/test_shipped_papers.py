import math

import cv2
import numpy as np
import pytest
import torch

from crop_severity_ros.imaging.decoding import read_photo
from crop_severity_ros.perception import Grader, InputError
from crop_severity_ros.perception.backends.factory import open_backend
from crop_severity_ros.perception.model_directory import INT8_FILE, open_model

pytestmark = pytest.mark.parametrize("model", ["carafe-se", "dedb"])


def error(found, expected):
    return np.abs(found - expected).mean() / np.abs(expected).mean()


def test_openvino_computes_what_onnx_runtime_does(model, picture):
    onnxruntime = pytest.importorskip("onnxruntime")
    folder, options = open_model(model), onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    runtime, plain = open_backend(folder, "cpu", 0), onnxruntime.InferenceSession(folder.path / INT8_FILE, options)
    side = math.isqrt(folder.card.input_pixels)
    for size in ((side, math.ceil(side * 3 / 4 / 32) * 32), (160, side)):  # A camera's size is compiled apart.
        frame = cv2.resize(picture, size)
        assert error(runtime.run(frame, size)[2], plain.run(None, {"bgr": frame[None]})[1][0]) < 0.06


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_computes_what_the_cpu_does(model, picture):
    runtimes = (open_backend(open_model(model), device, 0) for device in ("cuda", "cpu-float"))
    assert error(*(each.run(picture, (256, 192))[2] for each in runtimes)) < 0.01


def test_int8_grades_diseased_leaves_as_torch_does(model, data):
    folder = {"carafe-se": "strawberry-leaves", "dedb": "coffee"}[model]
    photos = [read_photo(path) for path in sorted((data / folder).glob("val/images/[!a]*.jpg"))[:12]]
    graders = (Grader(model=model, device=device) for device in ("cpu", "cpu-float"))
    found, expected = (np.array([grader.grade(photo).severity for photo in photos]) for grader in graders)
    assert (found > 0).mean() >= 0.7
    assert np.nanmedian(np.abs(found - expected)) < 0.005


def test_without_the_weights_the_message_says_where_they_are(model, monkeypatch, tmp_path):
    monkeypatch.setattr("crop_severity_ros.perception.model_directory.BUILT_IN", tmp_path)
    with pytest.raises(InputError, match=f"AGPL.*models/agpl/{model}"):
        open_model(model)
