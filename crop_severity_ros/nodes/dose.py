"""The dose node: grades and odometry in, nozzle commands out."""

import os
import time
from contextlib import ExitStack
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, NavSatFix
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from crop_severity_ros.errors import InputError
from crop_severity_ros.msg import FlaggedPlants, FrameSeverity, SprayCommand, SprayFeedback
from crop_severity_ros.nodes import spray_messages
from crop_severity_ros.nodes.diagnostics import ERROR, OK, WARN, Diagnostics
from crop_severity_ros.nodes.grade_messages import sighting
from crop_severity_ros.nodes.inputs import Input, follow_publishers
from crop_severity_ros.nodes.markers import sprayer_markers
from crop_severity_ros.nodes.parameters import read_settings
from crop_severity_ros.nodes.running import ProductNode, run, stamp_at
from crop_severity_ros.nodes.settings import DoseSettings
from crop_severity_ros.spraying.advice import warnings_for
from crop_severity_ros.spraying.policy import load_policy
from crop_severity_ros.spraying.sprayer import Command, Sprayer
from crop_severity_ros.spraying.state import State
from crop_severity_ros.spraying.zones import load_zones
from crop_severity_ros.srv import TestNozzles

_PAST_STAMP = 12
"""In a serialised message that starts with a header, bytes."""


def _job_folder(settings: DoseSettings) -> Path:
    records = settings.records or Path(os.environ.get("ROS_HOME") or "~/.ros", "crop_severity_records")
    return Path(records).expanduser() / (settings.job or date.today().isoformat())


class DoseNode(ProductNode):
    def __init__(self) -> None:
        super().__init__("dose")
        settings = read_settings(self, DoseSettings)
        policy = load_policy(settings.policy)
        zones = load_zones(Path(settings.zones).expanduser()) if settings.zones else None
        self._closing = ExitStack()
        self._sprayer = sprayer = self._closing.enter_context(Sprayer(settings, policy, _job_folder(settings), zones))
        self._command: Command | None = None
        self._states_seen: set[int] = set()
        self._frame_id = "odom"
        self._listed: object = None
        self._lenses: dict[str, bytes] = {}

        self._commands = self.create_publisher(SprayCommand, "spray_command", 1)
        self._markers = self.create_publisher(MarkerArray, "markers", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._plants = self.create_publisher(FlaggedPlants, "flagged_plants", latched)
        self._inputs = [
            Input(self, Odometry, "odom", self._on_odometry, depth=20),
            Input(self, SprayFeedback, "spray_feedback", self._on_feedback, depth=10),
        ]
        if settings.antenna:
            self._inputs.append(Input(self, NavSatFix, "fix", self._on_fix, depth=5))
        for name, mount in settings.cameras.items():
            namespace = name if mount.namespace is None else mount.namespace
            prefix = f"{namespace.rstrip('/')}/" if namespace else ""
            self._inputs += [
                Input(self, FrameSeverity, f"{prefix}severity", partial(self._on_frame, name), depth=5, raw=True),
                Input(
                    self,
                    CameraInfo,
                    f"{prefix}camera_info",
                    partial(self._on_lens, name),
                    depth=1,
                    latched=True,
                    raw=True,
                ),
            ]
        follow_publishers(self, self._inputs)
        self.create_service(SetBool, "~/arm", self._on_arm)
        self.create_service(TestNozzles, "~/test_nozzles", self._on_test)
        self._diagnostics = Diagnostics(self)
        self.create_timer(1 / settings.command_rate, self._tick)
        self.every(0.2, self._show)
        self.every(1.0, self._report)
        self.get_logger().info(f"disarmed; the product is {policy.product.name}; recording to {sprayer.record.path}")

    def _on_odometry(self, odometry: Odometry) -> None:
        self._frame_id = odometry.header.frame_id or self._frame_id
        self._sprayer.add_odometry(self.now(), *spray_messages.motion(odometry))

    def _on_frame(self, camera: str, message: bytes) -> None:
        self._sprayer.add_frame(self.now(), camera, sighting(message))

    def _on_lens(self, camera: str, info: bytes) -> None:
        if self._lenses.get(camera) == info[_PAST_STAMP:]:  # Drivers repeat it with every frame.
            return
        self._lenses[camera] = info[_PAST_STAMP:]
        try:
            self._sprayer.cameras[camera].set_lens(spray_messages.lens(deserialize_message(info, CameraInfo)))
        except InputError as error:
            self._sprayer.cameras[camera].reject_lens(str(error))

    def _on_fix(self, message: NavSatFix) -> None:
        self._sprayer.add_fix(self.now(), spray_messages.fix(message))

    def _on_feedback(self, message: SprayFeedback) -> None:
        self._sprayer.feedback.add(spray_messages.feedback(message))

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        try:
            if request.data:
                self._sprayer.arm(self.now())
            else:
                self._sprayer.disarm(self.now(), "by request")
            response.success, response.message = True, "armed" if request.data else "disarmed"
        except InputError as error:
            response.message = f"not armed: {error}"
        self.get_logger().info(response.message)
        return response

    def _on_test(self, request: TestNozzles.Request, response: TestNozzles.Response) -> TestNozzles.Response:
        try:
            self._sprayer.test_nozzles(self.now(), list(request.nozzles), request.duty, request.seconds)
            litres = self._sprayer.rig.boom.flow_l_min * request.duty * request.seconds / 60
            response.success, response.message = True, f"expect {litres:.3f} L from each nozzle"
        except InputError as error:
            response.message = f"not testing: {error}"
        return response

    def _tick(self) -> None:
        now = self.now()
        self._command = self._sprayer.tick(now)
        self._commands.publish(spray_messages.command_message(self._command, now, self._sprayer.rig.valid_for))
        self._states_seen.update(self._command.state.tolist())

    def _summary(self) -> tuple[bytes, str]:
        if self._command is None:
            return ERROR, "the clock has not started; is /clock published?"
        holds = self._command.holds
        warnings = warnings_for(self._sprayer, self.now(), self._states_seen)
        if self._sprayer.record.fault or any(hold.state != State.DISARMED for hold in holds):
            level = ERROR
        else:
            level = WARN if holds or warnings else OK
        words = ["armed"] * self._sprayer.armed + [hold.why for hold in holds] + warnings
        return level, "; ".join(dict.fromkeys(words))

    def _show(self) -> None:
        now, sprayer = self.now(), self._sprayer
        header = Header(stamp=stamp_at(now), frame_id=self._frame_id)
        if self._command and self._markers.get_subscription_count():
            self._markers.publish(sprayer_markers(header, sprayer, self._command, sprayer.pose, self._summary()[1]))

    def _report(self) -> None:
        sprayer = self._sprayer
        values = {
            "armed": sprayer.armed,
            "states": ", ".join(State(state).words for state in sorted(self._states_seen)),
            "highest_speed_m_s": f"{np.min([camera.highest_speed for camera in sprayer.cameras.values()]):.2f}",
            **{f"{name}.mm_per_pixel": f"{1000 * camera.pixel_size:.2f}" for name, camera in sprayer.cameras.items()},
            "record": sprayer.record.path,
            **{each.topic: each.source for each in self._inputs},
        }
        self._diagnostics.report(*self._summary(), values)
        self._states_seen.clear()
        if (newest := list(sprayer.plants)[-1:]) != self._listed:
            self._listed = newest
            header = Header(stamp=stamp_at(self.now()), frame_id=self._frame_id)
            self._plants.publish(spray_messages.plants_message(header, sprayer.plants))

    def finish(self) -> None:
        with self._closing:
            self._sprayer.disarm(self.now(), "the node is ending")
            for _ in range(3):  # A best-effort controller may miss one.
                self._tick()
                time.sleep(0.02)


if __name__ == "__main__":
    run(DoseNode, pictures=False)
