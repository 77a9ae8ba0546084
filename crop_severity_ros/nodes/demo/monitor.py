"""Records what the simulator, severity and dose nodes publish, and scores it against the ground truth."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import String

from crop_severity_ros.arrays import Floats
from crop_severity_ros.msg import FrameSeverity, SprayCommand
from crop_severity_ros.nodes.grade_messages import sighting
from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.nodes.simulator import GROUND_TRUTH_QOS
from crop_severity_ros.simulation.field import Plant
from crop_severity_ros.simulation.machine import RIG
from crop_severity_ros.simulation.plant_outcomes import (
    MAX_LONGITUDINAL_DISTANCE,
    PlantOutcome,
    list_plants_between,
    score_plants,
)
from crop_severity_ros.spraying.state import State

RUN_UP = 0.3
"""Plants within this distance of where the boom was armed are not scored, m."""


class FrameSummary(NamedTuple):
    stamp: float
    latency: float
    is_usable: bool
    grades: frozenset[int]
    """Of the leaves in its grid."""


class PipelineMonitor(Node):
    def __init__(self) -> None:
        super().__init__("demo")
        self.diagnostics: dict[str, str] = {}
        self.device = ""
        self.plants: list[Plant] = []
        self.bed_length = 0.0
        self.reset()
        self.create_subscription(String, "ground_truth", self._on_ground_truth, GROUND_TRUTH_QOS)
        # Raw, since deserialising a frame's leaves would take processor time from the nodes under test.
        self.create_subscription(FrameSeverity, "camera/severity", self._on_severity, 30, raw=True)
        self.create_subscription(Odometry, "odom", self._on_odometry, 50)
        self.create_subscription(SprayCommand, "spray_command", self._on_command, 100)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def reset(self) -> None:
        self.frames: list[FrameSummary] = []
        self.positions: list[tuple[float, float]] = []
        """The stamp and x of each odometry message."""
        self.commands: list[tuple[float, list[float]]] = []
        """The stamp and duty cycles of each command."""
        self.nozzle_states: Counter[int] = Counter()

    def get_time(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def _on_ground_truth(self, message: String) -> None:
        ground_truth = json.loads(message.data)
        self.bed_length, self.plants = ground_truth["bed_length"], [Plant(**plant) for plant in ground_truth["plants"]]

    def _on_severity(self, serialised: bytes) -> None:
        frame = sighting(serialised)
        grades = frozenset(np.unique(frame.grade[frame.grade >= 0]).tolist())
        self.frames.append(FrameSummary(frame.stamp, self.get_time() - frame.stamp, frame.status.is_usable, grades))

    def _on_odometry(self, odometry: Odometry) -> None:
        self.positions.append((seconds(odometry.header.stamp), odometry.pose.pose.position.x))

    def _on_command(self, command: SprayCommand) -> None:
        self.commands.append((seconds(command.header.stamp), list(command.duty)))
        self.nozzle_states.update(command.state)

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for status in array.status:
            self.diagnostics[status.name] = status.message
            self.device = next((pair.value for pair in status.values if pair.key == "device"), self.device)

    @property
    def distance(self) -> float:
        return self.positions[-1][1] - self.positions[0][1] if self.positions else 0.0

    @property
    def graded_frame_rate(self) -> float:
        duration = self.positions[-1][0] - self.positions[0][0] if self.positions else 0
        return sum(frame.is_usable for frame in self.frames) / duration if duration else 0.0

    def format_nozzle_states(self) -> str:
        total = self.nozzle_states.total()
        states = self.nozzle_states.most_common()
        return ", ".join(
            f"{State(state).words} {count / total:.0%}" for state, count in states if count > 0.005 * total
        )

    def interpolate_x(self, times: Floats | float) -> Floats:
        stamps, x = np.array(self.positions).T
        return np.asarray(np.interp(times, stamps, x))

    def compute_spray_track(self) -> tuple[Floats, Floats]:
        """Returns the boom's x when each command took effect, and the duty cycles as commands x nozzles."""
        stamps, duties = map(np.array, zip(*self.commands, strict=True))
        return self.interpolate_x(stamps + (RIG.boom.open_delay + RIG.boom.close_delay) / 2), duties

    def score_passed_plants(self) -> list[PlantOutcome]:
        if not (self.plants and self.positions and self.commands):
            return []
        boom_x, duties = self.compute_spray_track()
        start_x, end_x = boom_x[0] + RUN_UP, boom_x[-1] - MAX_LONGITUDINAL_DISTANCE
        plants = list_plants_between(self.plants, self.bed_length, start_x, end_x)
        return score_plants(plants, boom_x, duties > 0, RIG.boom.offsets)
