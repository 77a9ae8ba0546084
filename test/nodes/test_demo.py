import re
import subprocess
import sys

import cv2
import numpy as np
from PIL import Image


def run_demo(output_directory, *arguments):
    command = [
        sys.executable,
        "-m",
        "crop_severity_ros.nodes.demo",
        "--out",
        output_directory,
        "--seconds",
        "4",
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=180)


def test_it_passes_over_a_users_photos(tmp_path, picture):
    (tmp_path / "my photos").mkdir()
    for index in range(4):
        cv2.imwrite(str(tmp_path / f"my photos/{index}.jpg"), picture[100:340, 120 * index :][:, :240])
    result = run_demo(tmp_path, "--images", tmp_path / "my photos")
    assert result.returncode == 0, result.stderr
    assert "for blanket spraying" in result.stdout
    with Image.open(tmp_path / "demo.gif") as animation:
        assert animation.n_frames > 10


def test_it_counts_the_plants_made_of_a_users_leaves(tmp_path, leaf_and_soil_options):
    result = run_demo(tmp_path, *leaf_and_soil_options)
    assert result.returncode == 0, result.stderr
    assert re.search(r"Plants +\d+ of \d+ diseased plants sprayed.*\n +\d+ of \d+ healthy plants spared", result.stdout)


def test_it_fails_loudly_when_no_leaf_is_found(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((200, 200, 3), 128, np.uint8))
    result = run_demo(tmp_path, "--images", tmp_path, "--soil", tmp_path)
    assert result.returncode == 1
    assert "the model found no leaf" in result.stderr
