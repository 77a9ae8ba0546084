import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.perception import Grader, InputError, Status
from crop_severity_ros.perception.model_directory import BUILT_IN
from crop_severity_ros.simulation.field import Bed, generate_bare_field


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_the_model_finds_the_generated_leaves_and_lesions(grader, camera, field, sick_pose, picture):
    found, true = (
        grader.grade(picture),
        grade_segmentation(camera.render_ground_truth(field, sick_pose), grader.profile, grader.model),
    )
    assert overlap(found.mask > 0, true.mask > 0) > 0.9
    assert overlap(found.mask == 2, true.mask == 2) > 0.6
    assert len(found.leaves) == pytest.approx(len(true.leaves), rel=0.15)


def test_bare_soil_is_nothing_to_grade(grader, camera):
    grades = grader.grade(camera.render_image(generate_bare_field(np.random.default_rng(0), Bed(3)), np.zeros(3)))
    assert (grades.status, grades.grade) == (Status.NO_LEAVES, None)
    assert math.isnan(grades.severity)


@pytest.mark.parametrize("size", [(641, 479), (480, 640), (1920, 1080), (2400, 1800)])
def test_masks_line_up_at_any_size(grader, picture, size):
    mask = grader.grade(cv2.resize(picture, size)).mask
    assert mask.shape == size[::-1]
    back = cv2.resize(mask, (640, 480), interpolation=cv2.INTER_NEAREST_EXACT)
    assert overlap(back > 0, grader.grade(picture).mask > 0) > 0.9


@pytest.mark.parametrize("size", [(16, 16), (4000, 16), (17, 3000)])
def test_extreme_shapes_give_a_result(grader, picture, size):
    assert grader.grade(cv2.resize(picture, size)).mask.shape == size[::-1]


def test_a_result_outlives_the_next_frame_and_threads_may_share_a_grader(grader, picture):
    frames = [picture, picture[::-1], picture[:, ::-1]] * 4
    alone = [grader.grade(frame.copy()).mask for frame in frames]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(grader.grade, frames))
    assert all(np.array_equal(grades.mask, mask) for grades, mask in zip(together, alone, strict=True))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "NoneType"),
        (np.zeros((48, 64), np.uint8), r"shape \(48, 64\)"),
        (np.zeros((48, 64, 3)), "float64"),
        (np.zeros((0, 0, 3), np.uint8), "0x0"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)), "120 megapixels"),
    ],
)
def test_what_is_not_a_picture_is_refused(grader, frame, cause):
    with pytest.raises(InputError, match=cause):
        grader.grade(frame)


@pytest.mark.parametrize(
    ("file", "content", "device", "cause"),
    [
        ("int8.onnx", b"torn", "cpu", "int8.onnx: damaged"),
        ("weights.safetensors", b"torn", "cpu-float", "weights.safetensors: damaged"),
        ("card.yaml", b"format_version: 2", "cpu", "format_version"),
    ],
)
def test_a_damaged_model_folder_is_named(tmp_path, file, content, device, cause):
    if device == "cpu-float":
        pytest.importorskip("torch")
    shutil.copytree(BUILT_IN / "default", tmp_path / "mine")
    (tmp_path / "mine" / file).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Grader(model=tmp_path / "mine", device=device)


def test_grading_loads_no_heavy_library_and_makes_no_connection(tmp_path):
    program = """
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import numpy
from crop_severity_ros.perception import Grader
Grader(device="cpu").grade(numpy.zeros((48, 64, 3), "uint8"))
print(sorted({"torch", "ultralytics", "rclpy"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path)}, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert not list(tmp_path.iterdir())
