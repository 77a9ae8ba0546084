"""A camera over DDS that also times the grades of its frames. Call `isolated` first."""

import itertools
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import rclpy
from crop_severity_ros.msg import FrameSeverity
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from crop_severity_ros.nodes.images import image_message
from crop_severity_ros.nodes.running import executor_for, seconds, stamp_at
from crop_severity_ros.nodes.transport import isolate

RATE = 30


@contextmanager
def isolated() -> Iterator[Path]:
    """ROS on loopback, and a scratch folder."""
    isolate()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROS_LOG_DIR"] = folder
        rclpy.init(args=[])
        yield Path(folder)
        rclpy.shutdown()


def spin(executor, duration: float, done=lambda: False) -> None:
    end = time.monotonic() + duration
    while time.monotonic() < end and not done():
        executor.spin_once(timeout_sec=0.1)


def images_of(frames: list, size: tuple[int, int]) -> list[Image]:
    return [image_message(Header(), cv2.resize(frame, size)) for frame in frames]


class Camera:
    def __init__(self, images: list[Image], namespace: str = "", rate: float = RATE) -> None:
        self.node = rclpy.create_node("camera", namespace=namespace, enable_rosout=False)
        self.sent: list[float] = []
        self.answers: dict[float, tuple[float, str]] = {}
        self.seen: Counter[str] = Counter()
        self._images, self._publisher = itertools.cycle(images), self.node.create_publisher(Image, "image", 2)
        self.node.create_timer(1 / rate, self._shoot)
        self.node.create_subscription(FrameSeverity, "severity", self._receive, 10)
        self.executor = executor_for(self.node)

    def __enter__(self) -> "Camera":
        return self

    def __exit__(self, *_) -> None:
        self.executor.remove_node(self.node)
        self.executor.shutdown()
        self.node.destroy_node()

    def _shoot(self) -> None:
        image = next(self._images)
        image.header.stamp = stamp_at(time.time())
        self.sent.append(seconds(image.header.stamp))
        self._publisher.publish(image)

    def _receive(self, frame: FrameSeverity) -> None:
        stamp = seconds(frame.header.stamp)
        self.answers[stamp] = 1000 * (time.time() - stamp), frame.detail

    def watch(self, *topics: str) -> None:
        for topic in topics:
            self.node.create_subscription(Image, topic, lambda _, topic=topic: self.seen.update([topic]), 1, raw=True)

    def warm_up(self) -> None:
        spin(self.executor, 120, lambda: len(self.answers) > 30)

    def measure(self, duration: float) -> tuple[np.ndarray, int]:
        """The delays of the frames that were answered, in ms, and the number of frames sent."""
        first = len(self.sent)
        spin(self.executor, duration)
        sent = self.sent[first:]
        spin(self.executor, 0.5)
        return np.array([self.answers[stamp][0] for stamp in sent if stamp in self.answers]), len(sent)
