import os
import platform
import subprocess
import sys

import cv2
import numpy as np
import pytest

from crop_severity_ros.imaging.decoding import read_photo
from crop_severity_ros.perception import Grader, InputError

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def float_grader():
    return Grader(device="cpu-float")


def assert_masks_agree(mask, reference):
    assert (mask == reference).mean() > 0.98
    severity, expected = ((each == 2).sum() / (each > 0).sum() for each in (mask, reference))
    assert severity == pytest.approx(expected, abs=0.002, rel=0.15)


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
def test_int8_agrees_with_torch(grader, float_grader, picture, size):
    frame = cv2.resize(picture, size)
    assert_masks_agree(grader.grade(frame).mask, float_grader.grade(frame).mask)


def test_int8_agrees_with_torch_on_real_leaves(grader, float_grader, data):
    photos = [read_photo(path) for path in sorted((data / "coffee/val/images").iterdir())]
    assert np.mean([abs(grader.grade(each).severity - float_grader.grade(each).severity) for each in photos]) < 0.003


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 instruction sets")
@pytest.mark.parametrize("instructions", ["AVX2", "AVX512_CORE"])
def test_int8_does_not_saturate_without_vnni(float_grader, picture, tmp_path, instructions):
    bright = cv2.convertScaleAbs(picture, alpha=1.4)
    np.save(file := tmp_path / "frame.npy", bright)
    program = (
        "import sys, numpy; from crop_severity_ros.perception import Grader;"
        "numpy.save(sys.argv[1], Grader(device='cpu').grade(numpy.load(sys.argv[1])).mask)"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions}
    subprocess.run([sys.executable, "-c", program, file], env=environment, check=True)
    assert_masks_agree(np.load(file), float_grader.grade(bright).mask)


@needs_gpu
def test_cuda_graphs_follow_changing_frames_and_sizes(float_grader, picture):
    gpu_grader = Grader(device="auto")
    assert gpu_grader.device.startswith("cuda")
    for frame in (
        picture,
        picture[::-1],
        cv2.resize(picture, (1920, 1080)),
        cv2.resize(picture, (4000, 3000)),
        picture,
    ):
        assert_masks_agree(gpu_grader.grade(frame).mask, float_grader.grade(frame).mask)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_an_error():
    assert Grader().device == "cpu (OpenVINO, int8)"
    with pytest.raises(InputError, match="'cuda' cannot be used"):
        Grader(device="cuda")


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(InputError, match="auto, cpu, cuda"):
        Grader(device="gpu")
