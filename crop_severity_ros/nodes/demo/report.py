"""The demo's progress line, summary and checks."""

import statistics
from collections import Counter
from itertools import pairwise

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import Float32, Float32MultiArray

from crop_severity_ros.msg import FrameSeverity, SprayFeedback
from crop_severity_ros.nodes.demo.monitor import PipelineMonitor
from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.simulation.machine import CAMERA, RIG
from crop_severity_ros.simulation.plant_outcomes import count_outcomes, format_outcomes
from crop_severity_ros.spraying.policy import Policy

_MIN_OVERLAY_PERIOD = 0.115
_LEAF_COUNT_BAND = 0.3
"""A leaf appears in many frames. It is counted in the one where it is in the middle band of this length, m."""
_MIN_DUE_FRAME_FRACTION = 0.25
"""With due leaves in more of the frames than this, they are no flicker, and a valve must have opened."""


class DemoReporter(PipelineMonitor):
    """Also monitors the camera, the overlay and the valve controller."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy
        self.create_subscription(CameraInfo, "camera/camera_info", self._on_camera_info, 30)
        self.create_subscription(CompressedImage, "camera/overlay/compressed", self._on_overlay, 2)
        self.create_subscription(Float32MultiArray, "valves", lambda valves: self._valves.append(any(valves.data)), 10)
        self.create_subscription(Float32, "flow", lambda flow: self._flows.append((self.get_time(), flow.data)), 10)
        self.create_subscription(SprayFeedback, "spray_feedback", self._on_feedback, 1)

    def reset(self) -> None:
        super().reset()
        self.has_feedback = False
        self.overlays: list[tuple[float, bytes]] = []
        self._camera_stamps: set[float] = set()
        self._valves: list[bool] = []
        self._flows: list[tuple[float, float]] = []
        self._leaf_counts: Counter[int] = Counter()
        self._leaf_count_x = -1e9

    def _on_camera_info(self, info: CameraInfo) -> None:
        self._camera_stamps.add(seconds(info.header.stamp))

    def _on_feedback(self, _: SprayFeedback) -> None:
        self.has_feedback = True

    def _on_overlay(self, overlay: CompressedImage) -> None:
        stamp = seconds(overlay.header.stamp)
        if not self.overlays or stamp - self.overlays[-1][0] >= _MIN_OVERLAY_PERIOD:
            self.overlays.append((stamp, overlay.data.tobytes()))

    def _on_severity(self, serialised: bytes) -> None:
        super()._on_severity(serialised)
        if self.positions and (x := self.positions[-1][1]) - self._leaf_count_x >= _LEAF_COUNT_BAND:
            self._leaf_count_x = max(self._leaf_count_x + _LEAF_COUNT_BAND, x - _LEAF_COUNT_BAND / 2)
            self._leaf_counts.update(
                leaf.grade
                for leaf in deserialize_message(serialised, FrameSeverity).leaves
                if abs(2 * leaf.box.y_offset + leaf.box.height - CAMERA.height) * CAMERA.pixel_size < _LEAF_COUNT_BAND
            )

    @property
    def litres(self) -> float:
        return sum(1000 * flow * (end - start) for (start, flow), (end, _) in pairwise(self._flows))

    def format_progress(self) -> str:
        boom = "".join("#" if duty else "." for duty in self.commands[-1][1]) if self.commands else ""
        latency_ms = 1000 * statistics.median([frame.latency for frame in self.frames[-30:]] or [0])
        return (
            f"{self.distance:4.1f} m  {len(self.frames):3} frames  {latency_ms:3.0f} ms  "
            f"{self._leaf_counts.total():4} leaves  boom [{boom}]  {1000 * self.litres:5.1f} mL"
        )

    def format_summary(self) -> str:
        latencies_ms = sorted(1000 * frame.latency for frame in self.frames)
        graded_count, stamps = sum(frame.is_usable for frame in self.frames), {frame.stamp for frame in self.frames}
        dropped_count = sum(min(stamps) < stamp < max(stamps) for stamp in self._camera_stamps - stamps)
        blanket_litres = self.policy.product.max_rate_l_ha * self.distance * RIG.boom.nozzles * RIG.boom.spacing / 1e4
        leaves = (f"{self._leaf_counts[index]} {grade.name}" for index, grade in enumerate(self.policy.profile.grades))
        plant_lines = format_outcomes(count_outcomes(self.score_passed_plants(), self.policy))
        return "\n".join(
            [
                f"Frames   {graded_count} graded ({self.graded_frame_rate:.1f} a second), {dropped_count} dropped, "
                f"{len(self.frames) - graded_count} unusable, on {self.device}",
                f"Delay    camera to grades {statistics.median(latencies_ms):.0f} ms, "
                f"{latencies_ms[len(latencies_ms) * 99 // 100]:.0f} ms at the 99th percentile",
                f"Leaves   {', '.join(leaves)}",
                f"Nozzles  {self.format_nozzle_states()}",
                *(f"{'' if index else 'Plants':9}{line}" for index, line in enumerate(plant_lines)),
                f"Product  {1000 * self.litres:.0f} mL over {self.distance:.1f} m, against {1000 * blanket_litres:.0f} "
                f"mL for blanket spraying: {1 - self.litres / blanket_litres:.0%} saved",
            ]
        )

    def _is_spray_expected(self) -> bool:
        if self.plants:
            counts = count_outcomes(self.score_passed_plants(), self.policy)
            return counts["diseased_sprayed"] + counts["diseased_spared"] > 0
        if not self.positions:
            return False
        sprayed_grades = {grade for grade, response in enumerate(self.policy.responses) if response.action == "spray"}
        last_x = self.positions[-1][1] - CAMERA.x - CAMERA.height * CAMERA.pixel_size / 2
        due_count = sum(
            bool(frame.grades & sprayed_grades and self.interpolate_x(frame.stamp) < last_x) for frame in self.frames
        )
        return due_count > _MIN_DUE_FRAME_FRACTION * len(self.frames)

    def list_failures(self) -> list[str]:
        usable_count, is_spray_expected = sum(frame.is_usable for frame in self.frames), self._is_spray_expected()
        checks = {
            "the camera sent no frames": self._camera_stamps,
            "the vehicle did not move": self.distance > 0,
            "the severity node graded no frame": usable_count,
            # An occasional false leaf does not pass this check.
            "the model found no leaf in most frames": 3 * sum(bool(frame.grades) for frame in self.frames)
            > usable_count,
            "no overlay was published": self.overlays,
            "no command reached the valves": self._valves and self.commands,
            "the controller sent no feedback": self.has_feedback,
            "the sprayer did not stay armed": self.diagnostics.get("/dose", "").startswith("armed"),
            "leaves were due, but no valve opened": not is_spray_expected or any(self._valves),
            "leaves were due, but nothing flowed": not is_spray_expected or self.litres > 0,
        }
        return [failure for failure, has_passed in checks.items() if not has_passed]
