"""Poses on the ground plane."""

import math
from typing import NamedTuple

import numpy as np

from crop_severity_ros.arrays import Floats


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    @property
    def matrix(self) -> Floats:
        """3 x 3, from the posed frame to its parent."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, self.x], [sin, cos, self.y], [0, 0, 1]])

    def carry(self, points: Floats) -> Floats:
        """Points (... x 2) of the posed frame, in its parent."""
        matrix = self.matrix
        carried: Floats = points @ matrix[:2, :2].T + matrix[:2, 2]
        return carried

    def then(self, step: "Pose") -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(self.x + cos * step.x - sin * step.y, self.y + sin * step.x + cos * step.y, self.yaw + step.yaw)

    def distance(self, other: "Pose") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)


class Velocity(NamedTuple):
    """In the vehicle's frame: m/s and rad/s."""

    forward: float
    left: float
    turn: float

    def over(self, seconds: float) -> Pose:
        """The step that this velocity makes."""
        half_turn = Pose(0, 0, self.turn * seconds / 2)
        return half_turn.then(Pose(self.forward * seconds, self.left * seconds, half_turn.yaw))

    def forward_at(self, offsets: Floats) -> Floats:
        """The forward speed of points so far to the left of the vehicle's origin."""
        return self.forward - self.turn * offsets
