"""What the benchmarks share: the CPU's name and real photos at a camera's size."""

import os
import platform
import re
import sys
from pathlib import Path

import cv2

from crop_severity_ros.imaging.decoding import read_photo
from crop_severity_ros.imaging.discovery import find_photos


def cpu_name() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    flags = [flag for flag in ("avx2", "avx512f", "avx512_vnni") if re.search(rf"\b{flag}\b", info)]
    return f"{name[1] if name else platform.machine()} ({', '.join(flags)}), {len(os.sched_getaffinity(0))} cores"


def real_photos(count: int, below: str = "") -> list[Path]:
    """Taken evenly from the folder on the command line; from its `val` photos if it has any."""
    if len(sys.argv) < 2 or not sys.argv[1]:
        sys.exit("Give a folder of real photos: make benchmark DATA=FOLDER")
    paths = [path for path in find_photos(Path(sys.argv[1], below)) if "masks" not in path.parts]
    paths = [path for path in paths if "val" in path.parts] or paths
    return [paths[number * len(paths) // count] for number in range(count)]


def camera_frames(count: int = 40, below: str = "") -> list:
    return [cv2.resize(read_photo(path), (640, 480)) for path in real_photos(count, below)]
