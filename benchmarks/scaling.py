"""Every other job at its usual size and at ten times that. No ratio should be much above 10."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from folder_speed import small_photos
from machine import camera_frames, cpu_name
from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from timing import take_turns, timed_command

from crop_severity_ros.apps.desktop.window import Window
from crop_severity_ros.apps.rows import Settings, image_row, leaf_rows
from crop_severity_ros.apps.workbook import write_workbook
from crop_severity_ros.imaging.ros_encodings import convert_to_bgr
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.perception import Grader, draw_overlay
from crop_severity_ros.perception.model_directory import INPUT_PIXELS
from crop_severity_ros.training.data.scenes import Scenes
from crop_severity_ros.training.tasks.dense_segmentation import MapLesson
from crop_severity_ros.training.trainer import Plan, fit

SIZES = ((640, 480), (2024, 1518))
BYTES_A_PIXEL = {"rgb8": 3, "bgra8": 4, "rgb16": 6, "bayer_rggb8": 1, "bayer_rggb16": 2, "yuv422": 2, "nv12": 1.5}


def row(name: str, usual: float, tenfold: float) -> None:
    print(f"  {name:44} {1000 * usual:10.2f} ms {1000 * tenfold:10.2f} ms {tenfold / usual:6.1f}", flush=True)


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(work: Callable, items: list) -> float:
    return float(np.median(take_turns({"": work}, items)[""]))


def as_image(bgr: np.ndarray, encoding: str) -> SimpleNamespace:
    if encoding in ("jpeg", "png"):
        return SimpleNamespace(format=encoding, data=cv2.imencode(f".{encoding}", bgr)[1])
    (height, width), size = bgr.shape[:2], BYTES_A_PIXEL[encoding]
    data = np.resize(bgr, int(height * width * size))
    return SimpleNamespace(
        encoding=encoding, width=width, height=height, step=width * int(size), is_bigendian=0, data=data
    )


def pictures(grader: Grader, frames: list) -> None:
    sized = [[cv2.resize(frame, size) for frame in frames[::5]] for size in SIZES]
    graded = [[(frame, grader.grade(frame)) for frame in each] for each in sized]
    row("overlay, 640x480", *(typical(lambda pair: draw_overlay(*pair), each) for each in graded))
    for encoding in (*BYTES_A_PIXEL, "jpeg", "png"):
        row(
            f"{encoding} to BGR",
            *(typical(convert_to_bgr, [as_image(bgr, encoding) for bgr in each]) for each in sized),
        )


def video(scratch: Path, frames: list, count: int) -> Path:
    writer = cv2.VideoWriter(str(path := scratch / f"{count}.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, SIZES[0])
    for number in range(count):
        writer.write(np.roll(frames[number // 10 % len(frames)], number % 10, 0))
    writer.release()
    return path


def bag(scratch: Path, frames: list, count: int) -> Path:
    store, kind = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/Image"
    with Writer(path := scratch / f"bag{count}", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/image", kind, typestore=store)
        for number in range(count):
            header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](number, 0), "")
            image = store.types[kind](header, 480, 640, "bgr8", 0, 1920, frames[number % len(frames)].ravel())
            writer.write(connection, number * 10**9, store.serialize_cdr(image, kind))
    return path


def grade(path: Path) -> float:
    return timed_command("crop-severity", "grade", path, "--out", f"{path}-out", "--device", "cpu")[0]


def workbook(scratch: Path, grader: Grader, frames: list, count: int) -> float:
    results = [grader.grade(frame) for frame in frames] * (count // len(frames))
    images = [image_row(f"{number}.jpg", each, None) for number, each in enumerate(results)]
    leaves = [leaf for number, each in enumerate(results) for leaf in leaf_rows(f"{number}.jpg", each)]
    about = grader.profile, Settings.of(grader, "all")
    return once(lambda: write_workbook(scratch / "results.xlsx", lambda: images, lambda: leaves, *about))


def desktop(scratch: Path, count: int) -> tuple[float, float]:
    """Seconds to open and grade all, and the longest that the window did not answer."""
    folder, loop, beats = small_photos(scratch / str(count), count), QEventLoop(), []
    window = Window(QSettings(str(scratch / "settings.ini"), QSettings.Format.IniFormat))
    window.show()
    window.session.grader_changed.connect(loop.quit)
    loop.exec()
    window.session.progressed.connect(lambda done, total: total and done == total and loop.quit())
    timer = QTimer(interval=10, timeout=lambda: beats.append(time.perf_counter()))
    timer.start()
    beats.append(time.perf_counter())
    window.open_photos([folder])
    window.session.grade_all()
    loop.exec()
    window.close()
    return beats[-1] - beats[0], np.diff(beats).max()


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application, grader, frames = QApplication(), Grader(device="cpu"), camera_frames()
    print(f"{cpu_name()}; the usual size, ten times that, and their ratio")
    pictures(grader, frames)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        row("grade, one photo, start-up included", *(grade(small_photos(scratch / f"few{n}", n)) for n in (1, 10)))
        row("grade, a video of 100 frames", *(grade(video(scratch, frames, n)) for n in (100, 1000)))
        row("grade, a bag of 100 frames", *(grade(bag(scratch, frames, n)) for n in (100, 1000)))
        row("Excel export of 1,000 photos", *(workbook(scratch, grader, frames, n) for n in (1000, 10_000)))
        whole, stalls = zip(*(desktop(scratch, n) for n in (500, 5000)), strict=True)
        row("desktop, opening and grading 500 photos", *whole)
        row("  its window's longest pause", *stalls)
        lesson = MapLesson(Scenes([], INPUT_PIXELS, {}))
        runs = [partial(fit, LeafNet(), lesson, Plan(steps=n), scratch / f"{n}.pt") for n in (1, 10, 100)]
        row("training, 10 steps", *list(map(once, runs))[1:])
    print(f"  crop-severity --help: {timed_command('crop-severity', '--help')[0]:.2f} s")
    application.quit()


if __name__ == "__main__":
    main()
