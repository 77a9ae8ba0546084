"""`crop-severity grade` beside `yolo segment predict` on folders of photos, start-up included, and its memory."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import os
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from machine import cpu_name, real_photos
from timing import timed_command

from crop_severity_ros.imaging.decoding import read_photo


def small_photos(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number, photo in enumerate(real_photos(count)):
        shutil.copyfile(photo, folder / f"{number}{photo.suffix}")
    return folder


def large_photos(folder: Path, count: int) -> Path:
    """Enlarged to 12 megapixels, with grain that makes the files as large as a phone's."""
    folder.mkdir()
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16).repeat(3, 2)
    for number, photo in enumerate(real_photos(count)):
        bgr = cv2.add(cv2.resize(read_photo(photo), (4000, 3000)), grain, dtype=cv2.CV_8U)
        cv2.imwrite(str(folder / f"{number}.jpg"), bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return folder


def grade(folder: Path) -> float:
    seconds, megabytes = timed_command("crop-severity", "grade", folder, "--out", f"{folder}-out", "--device", "cpu")
    print(f"{folder.name}\n  crop-severity grade   {seconds:6.1f} s, {megabytes:.0f} MB at most")
    return seconds


def main() -> None:
    print(cpu_name())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["YOLO_CONFIG_DIR"] = scratch
        for folder in (small_photos(Path(scratch, "1000-small"), 1000), large_photos(Path(scratch, "100-large"), 100)):
            ours = grade(folder)
            options = ["model=yolo11n-seg.yaml", f"source={folder}", f"project={scratch}", "save=False", "device=cpu"]
            theirs, megabytes = timed_command("yolo", "segment", "predict", *options, "verbose=False")
            print(f"  yolo segment predict  {theirs:6.1f} s, {megabytes:.0f} MB: {theirs / ours:.2f} times ours")
        grade(small_photos(Path(scratch, "10000-small"), 10_000))


if __name__ == "__main__":
    main()
