"""The frames of videos and ROS 2 bags. Frame 12 of `run.mp4` is named `run.mp4/000012`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import cv2

from crop_severity_ros.apps.shots import Shot, is_bag, short_hash, unreadable
from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.ros_encodings import convert_to_bgr
from crop_severity_ros.imaging.size_limits import MAX_FRAME_PIXELS, check_image_size

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".wmv"}
_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


@dataclass(frozen=True)
class Recording:
    frames: int
    rate: float
    shots: Callable[[], Iterator[Shot]]


class TopicNeededError(InputError):
    """The command is at fault, and not the bag."""


def is_recording(path: Path) -> bool:
    return is_bag(path) or path.suffix.lower() in VIDEO_SUFFIXES


def _picture(decoded: bool, bgr: Bytes) -> Bytes:
    if not decoded:
        raise InputError("the frame is damaged")
    return bgr


def _video(name: str, path: Path) -> Recording:
    probe = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    if not probe.isOpened():
        raise InputError("not a readable video")
    check_image_size(
        int(probe.get(cv2.CAP_PROP_FRAME_WIDTH)), int(probe.get(cv2.CAP_PROP_FRAME_HEIGHT)), MAX_FRAME_PIXELS
    )
    frames, rate = max(int(probe.get(cv2.CAP_PROP_FRAME_COUNT)), 0), probe.get(cv2.CAP_PROP_FPS) or 30
    with path.open("rb") as file:
        identity = short_hash(file.read(1 << 20))

    def shots() -> Iterator[Shot]:
        video, time = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG), 0.0
        for number in count():
            if not video.grab():
                break
            time = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield Shot(f"{name}/{number:06}", identity, partial(_picture, *video.retrieve()), round(time, 6))
        # By time, since some containers only estimate their number of frames from it.
        if not number or frames / rate - time > max(0.5, 2 / rate):
            yield unreadable(f"{name}/{number:06}", f"the video breaks off at {time:.1f} of {frames / rate:.1f} s")

    return Recording(frames, rate, shots)


def _bag(name: str, path: Path, topic: str | None) -> Recording:
    from rosbags.rosbag2 import Reader
    from rosbags.typesys import Stores, get_typestore

    types = get_typestore(Stores.ROS2_JAZZY)
    try:
        with Reader(path) as bag:
            topics = {each: info.msgcount for each, info in bag.topics.items() if info.msgtype in _IMAGE_TYPES}
            topics, seconds = {each: frames for each, frames in topics.items() if frames}, bag.duration / 1e9
    except Exception as error:  # sqlite, zstd, YAML and rosbags itself each have their own kinds.
        raise InputError(f"not a readable ROS 2 bag: {error}") from None
    if not topics:
        raise InputError("the bag holds no pictures")
    chosen = [each for each in topics if topic is None or each.strip("/") == topic.strip("/")]
    if len(chosen) != 1:
        listed = ", ".join(f"{each} ({frames} frames)" for each, frames in topics.items())
        raise TopicNeededError(f"{path}: choose one of its image topics with --topic: {listed}")

    def shot(number: int, kind: str, serialised: bytes) -> Shot:
        image: Any = types.deserialize_cdr(serialised, kind)
        time = round(image.header.stamp.sec + image.header.stamp.nanosec / 1e9, 6)
        return Shot(f"{name}/{number:06}", short_hash(serialised), lambda: convert_to_bgr(image), time)

    def shots() -> Iterator[Shot]:
        number = 0
        try:
            with Reader(path) as bag:
                for connection, _, serialised in bag.messages([c for c in bag.connections if c.topic == chosen[0]]):
                    yield shot(number, connection.msgtype, serialised)
                    number += 1
        except Exception as error:
            yield unreadable(f"{name}/{number:06}", f"the bag is damaged from here on: {error}")

    return Recording(topics[chosen[0]], (topics[chosen[0]] - 1) / seconds if seconds > 1e-3 else 1, shots)


def open_recording(name: str, path: Path, topic: str | None) -> Recording:
    """One that cannot be opened has a single shot, which gives the cause."""
    try:
        return _bag(name, path, topic) if is_bag(path) else _video(name, path)
    except TopicNeededError:
        raise
    except InputError as error:
        failed = unreadable(name, error)
        return Recording(1, 1, lambda: iter([failed]))


class Film:
    """An MP4 file at the size of its first picture. It appears under its name only when it is whole."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, float(min(max(round(rate, 2), 1), 240))
        self._partial = path.with_name(".partial.mp4")
        self._writer: cv2.VideoWriter | None = None

    def add(self, picture: Bytes) -> None:
        if self._writer is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._size = (picture.shape[1], picture.shape[0])
            self._writer = cv2.VideoWriter(str(self._partial), cv2.VideoWriter.fourcc(*"mp4v"), self._rate, self._size)
        self._writer.write(cv2.resize(picture, self._size))

    def finish(self) -> None:
        if self._writer:
            self._writer.release()
            self._partial.replace(self._path)
