import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def complaint(folder, newest_python):
    """Of the set-up, on a machine with no compiler and no CMake."""
    shutil.copytree(Path(__file__).parents[1] / "scripts", folder / "scripts")
    (folder / ".python-version").write_text(f"{newest_python}\n")
    (tools := folder / "bin").mkdir()
    for name in ("bash", "dirname"):
        (tools / name).symlink_to(shutil.which(name))
    environment = {"PATH": str(tools), "PYTHON": sys.executable}
    done = subprocess.run([folder / "scripts/setup.sh", "core", "ros"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert not (folder / ".venv").exists()
    return done.stderr


def test_missing_system_tools_are_named_before_anything_is_installed(tmp_path):
    said = complaint(tmp_path, f"3.{sys.version_info.minor}")
    assert "C++ compiler (build-essential)" in said
    assert "CMake (cmake)" in said
    assert "Python 3" not in said


@pytest.mark.skipif(Path("/opt/ros").exists(), reason="an installed ROS brings its own Python")
def test_a_python_too_new_for_the_ros_wheels_is_named(tmp_path):
    older = f"3.{sys.version_info.minor - 1}"
    assert f"Python {older}" in complaint(tmp_path, older)
