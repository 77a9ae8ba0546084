"""Finds the plants that the policy marks scout or remove, as the boom reaches them."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.rig import Boom
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE, TreatmentMap

SAME_PLANT = 0.2
"""Marked leaves nearer together than this are one plant, m."""
_EVERY, _LENGTH, _BESIDE = 0.1, 0.5, 0.1
_SMALLEST_AREA = 0.0004


class Marked(NamedTuple):
    x: float
    y: float
    grade: int


class PlantFinder:
    def __init__(self, boom: Boom, policy: Policy, cell: float) -> None:
        self._marked = np.array(
            [False] * FIRST_GRADE + [each.action in ("scout", "remove") for each in policy.responses]
        )
        self._actions = [each.action for each in policy.responses]
        half_width = boom.nozzles * boom.spacing / 2 + _BESIDE
        self._to_vehicle = np.array([[cell, 0, boom.x - _LENGTH], [0, cell, boom.y - half_width], [0, 0, 1]])
        self._size, self._cell = (round(_LENGTH / cell), round(2 * half_width / cell)), cell
        self._looked_from: Pose | None = None
        self._recent: deque[Marked] = deque(maxlen=500)

    def forget(self) -> None:
        self._looked_from = None
        self._recent.clear()

    def look(self, ground: TreatmentMap, pose: Pose) -> list[Marked]:
        """New plants in the strip just behind the boom, the worst first."""
        if self._looked_from and self._looked_from.distance(pose) < _EVERY:
            return []
        self._looked_from, to_odom = pose, pose.matrix @ self._to_vehicle
        levels = ground.read(to_odom, *self._size)
        found = []
        for level in np.flatnonzero(self._marked)[::-1]:
            _, _, statistics, centres = cv2.connectedComponentsWithStats((levels == level).view(np.uint8))
            for (left, _, width, _, area), centre in zip(statistics[1:], centres[1:], strict=True):
                still_coming = left + width == self._size[0] and left * self._cell > 2 * _EVERY
                if area * self._cell**2 < _SMALLEST_AREA or still_coming or left + width < self._size[0] / 2:
                    continue
                x, y, _ = (to_odom @ (*centre, 1)).tolist()
                plant = Marked(x, y, int(level) - FIRST_GRADE)
                if not any(self._covers(known, plant) for known in self._recent):
                    self._recent.append(plant)
                    found.append(plant)
        return found

    def _covers(self, known: Marked, plant: Marked) -> bool:
        as_urgent = self._actions[known.grade] in ("remove", self._actions[plant.grade])
        return as_urgent and math.hypot(known.x - plant.x, known.y - plant.y) < SAME_PLANT
