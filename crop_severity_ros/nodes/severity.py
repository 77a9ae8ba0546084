"""The severity node: a camera's frames in, grades and overlays out."""

import statistics
import time
from collections import Counter
from typing import TypeAlias

import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.imaging.ros_encodings import convert_to_bgr
from crop_severity_ros.msg import FrameSeverity
from crop_severity_ros.nodes.diagnostics import ERROR, OK, WARN, Diagnostics
from crop_severity_ros.nodes.grade_messages import severity_message, ungraded_message
from crop_severity_ros.nodes.images import checksum, image_message, jpeg_message
from crop_severity_ros.nodes.inputs import Input, follow_publishers
from crop_severity_ros.nodes.latest_item_worker import LatestItemWorker
from crop_severity_ros.nodes.parameters import read_settings
from crop_severity_ros.nodes.running import ProductNode, run, seconds
from crop_severity_ros.nodes.settings import SeveritySettings
from crop_severity_ros.perception import FrameGrades, Grader, InputError, Status, draw_overlay
from crop_severity_ros.perception.input_size import COMMON_FRAME_SIZES

_CAMERA_TIMEOUT_S = 2.0
"""Without a frame for this long, the camera is reported missing."""
PROCESSING_TIMEOUT_S = 5.0
"""Grading or drawing that takes longer is reported as hung."""
_OVERLAY_CORE_FRACTION = 0.2
"""The overlay skips frames rather than use more CPU time than this."""
Frame: TypeAlias = Image | CompressedImage
GradedFrame = tuple[Header, Bytes, FrameGrades]


class SeverityNode(ProductNode):
    def __init__(self) -> None:
        super().__init__("severity")
        settings = read_settings(self, SeveritySettings)
        self._grader = Grader(settings.profile, settings.model, settings.device, settings.threads)
        for width, height in COMMON_FRAME_SIZES:  # The first run of each is slow.
            draw_overlay(blank := np.zeros((height, width, 3), np.uint8), self._grader.grade(blank))
        self._severity = self.create_publisher(FrameSeverity, "severity", 5)
        self._mask = self.create_publisher(Image, "mask", 2)
        self._leaf_ids = self.create_publisher(Image, "leaf_ids", 2)
        self._overlay = self.create_publisher(Image, "overlay", 2)
        self._jpeg = self.create_publisher(CompressedImage, "overlay/compressed", 2)

        self._counts: Counter[str] = Counter()
        self._delays: list[float] = []
        self._warning = self._error = ""
        self._received_at = self._reported_at = self._overlay_due = time.monotonic()
        self._grading_worker: LatestItemWorker[Frame] = LatestItemWorker(self._grade_frame, self._handle_grading_error)
        # Drawing has a thread of its own, so that a viewer does not hold up the next frame's grades.
        self._drawing_worker: LatestItemWorker[GradedFrame] = LatestItemWorker(
            self._publish_images, self._handle_drawing_error
        )
        message_type, topic = (
            (Image, "image") if settings.image_transport == "raw" else (CompressedImage, "image/compressed")
        )
        self._camera = Input(self, message_type, topic, self._receive_frame, depth=4)
        follow_publishers(self, [self._camera])
        self._diagnostics = Diagnostics(self)
        self.every(1.0, self._report_diagnostics)
        grader = self._grader
        self.get_logger().info(
            f"grading {self._camera.topic} by profile {grader.profile.name} with model {grader.model.name} "
            f"on {grader.device}"
        )

    def _receive_frame(self, image: Frame) -> None:
        self._received_at = time.monotonic()
        self._counts["received"] += 1
        if self._grading_worker.get_busy_duration() > PROCESSING_TIMEOUT_S:
            self._refuse_frame(image, Status.PROCESSING_ERROR, f"grading has hung for over {PROCESSING_TIMEOUT_S:g} s")
        else:
            self._grading_worker.submit(image)

    def _publish_result(self, message: FrameSeverity) -> None:
        self._severity.publish(message)
        self._delays.append(self.now() - seconds(message.header.stamp))
        if Status(message.status).is_usable:
            self._counts["graded"] += 1
        else:
            self._counts["refused"] += 1
            self._warning = f"refused a frame from {self._camera.topic}: {message.detail}"

    def _refuse_frame(self, image: Frame, status: Status, detail: str) -> None:
        self._publish_result(ungraded_message(image.header, self._grader.profile, self._grader.model, status, detail))

    def _grade_frame(self, image: Frame) -> None:
        bgr = convert_to_bgr(image)
        grades = self._grader.grade(bgr)
        self._publish_result(severity_message(image.header, grades, checksum(bgr)))
        if grades.status.is_usable and grades.quality and grades.quality.is_significant:
            self._warning = f"{self._camera.topic}: {grades.detail}"
        publishers = (self._mask, self._leaf_ids, self._overlay, self._jpeg)
        if any(publisher.get_subscription_count() for publisher in publishers):
            self._drawing_worker.submit((image.header, bgr, grades))

    def _handle_grading_error(self, image: Frame, error: Exception) -> None:
        if isinstance(error, InputError):
            self._refuse_frame(image, Status.UNREADABLE, str(error))
        else:
            self._error = f"grading failed: {type(error).__name__}: {error}"
            self._refuse_frame(image, Status.PROCESSING_ERROR, self._error)

    def _handle_drawing_error(self, _: GradedFrame, error: Exception) -> None:
        self._counts["drawing_errors"] += 1
        self._error = f"drawing failed: {type(error).__name__}: {error}"

    def _publish_images(self, frame: GradedFrame) -> None:
        header, bgr, grades = frame
        if self._mask.get_subscription_count():
            self._mask.publish(image_message(header, grades.mask))
        if self._leaf_ids.get_subscription_count():
            self._leaf_ids.publish(image_message(header, grades.leaf_ids))
        outputs = [(self._overlay, image_message), (self._jpeg, jpeg_message)]
        subscribed_outputs = [
            (publisher, create_message) for publisher, create_message in outputs if publisher.get_subscription_count()
        ]
        now, start_cpu_time = time.monotonic(), time.thread_time()
        if subscribed_outputs and now >= self._overlay_due:
            overlay = draw_overlay(bgr, grades)
            for publisher, create_message in subscribed_outputs:
                publisher.publish(create_message(header, overlay))
            self._overlay_due = now + (time.thread_time() - start_cpu_time) / _OVERLAY_CORE_FRACTION
            self._counts["drawn"] += 1

    def _get_health(self) -> tuple[bytes, str]:
        for task, worker in (("grading", self._grading_worker), ("drawing", self._drawing_worker)):
            if (duration := worker.get_busy_duration()) > PROCESSING_TIMEOUT_S:
                return ERROR, f"{task} has hung for {duration:.0f} s; restart the node"
        if self._error:
            return ERROR, self._error
        if time.monotonic() - self._received_at > _CAMERA_TIMEOUT_S:
            return ERROR, f"no frames: {self._camera.source}"
        return (WARN, self._warning) if self._warning else (OK, "grading" if self._counts else "starting")

    def _report_diagnostics(self) -> None:
        now, grader = time.monotonic(), self._grader
        level, message = self._get_health()
        delays, period = self._delays, now - self._reported_at
        self._delays, self._warning, self._error, self._reported_at = [], "", "", now
        values = {
            "topic": self._camera.topic,
            "rate_hz": f"{len(delays) / period:.1f}",
            "delay_ms": f"{1000 * statistics.median(delays):.1f}" if delays else "",
            **{name: self._counts[name] for name in ("received", "graded", "refused", "drawn", "drawing_errors")},
            "dropped": self._grading_worker.dropped_count,
            "device": grader.device,
            "model": f"{grader.model.name} ({grader.model.hash})",
            "profile": f"{grader.profile.name} ({grader.profile.hash})",
        }
        self._diagnostics.report(level, message, values)

    def finish(self) -> None:
        self._grading_worker.close()
        self._drawing_worker.close()


if __name__ == "__main__":
    run(SeverityNode, pictures=True)
