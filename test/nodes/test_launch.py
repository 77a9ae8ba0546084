import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROBOT = ["camera_info:=/usb/camera_info", "odom:=/wheels"]


@pytest.mark.skipif(not importlib.util.find_spec("launch_testing"), reason="needs launch_testing: make test LAUNCH=1")
@pytest.mark.parametrize(
    "arguments",
    [
        ["file:=severity", "camera:=left", "image:=/usb/image_raw", "profile:=aloe_anthracnose", "threads:=1"],
        ["file:=robot", "image:=/usb/image_raw", "threads:=1", *ROBOT],
        ["file:=simulation", "speed:=1"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_launch_file(ros, tmp_path, arguments):
    command = [sys.executable, "-c", "from launch_testing.launch_test import main; main()", HERE / "launched.py"]
    environment = os.environ | {"PYTHONPATH": f"{HERE.parent}:{os.environ.get('PYTHONPATH', '')}"}
    done = subprocess.run(
        [*command, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("Ran 1 test") == 2
