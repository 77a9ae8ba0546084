"""Keeps nozzles off ground that this job has already dosed."""

from collections import deque
from pathlib import Path

import numpy as np

from crop_severity_ros.arrays import Bools, Floats
from crop_severity_ros.spraying.policy import Product
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.position import Place, Plane, Position
from crop_severity_ros.spraying.record import Header, Span, read_record, record_files
from crop_severity_ros.spraying.rig import Boom
from crop_severity_ros.spraying.treated import MOST_BYTES, TreatedGround, swaths

_BEHIND = 0.15
"""Ground counts as treated once its nozzle is this far on, or a nozzle would close on its own spray, m."""
_BEHIND_BY_FIX = 5.0
"""The same for ground placed by the fix, which wanders more than odometry does over a short way."""
_ALONG = np.array([-0.025, 0.025])
"""Both sides of a nozzle are probed, or it would spit at the ends of a stretch that it passes again, m."""
_ACROSS = np.array([-0.35, -0.12, 0.12, 0.35])


def _wetted(span: Span, boom: Boom, poses: tuple[Pose, Pose]) -> Floats:
    wetted: Floats = swaths(boom, *poses)[np.flatnonzero(span.litres)]
    return wetted


def _on(plane: Plane, places: tuple[Place, Place]) -> tuple[Pose, Pose]:
    return plane.pose(places[0]), plane.pose(places[1])


class History:
    """Odometry drifts, so with a fix it only remembers the surroundings, and the fix remembers the field."""

    def __init__(self, boom: Boom, has_fix: bool) -> None:
        self._boom = boom
        self._odom_bytes = 0 if has_fix else MOST_BYTES
        self._by_odom, self._by_fix = TreatedGround(self._odom_bytes), TreatedGround()
        self._fresh, self._fresh_nozzles = np.zeros((0, 4, 2)), np.zeros(0, np.intp)
        self._moved_to = Pose(0, 0, 0)
        self._fresh_by_fix: deque[tuple[Pose, Floats]] = deque(maxlen=10_000)
        around = np.stack(np.meshgrid(_ALONG, _ACROSS * boom.spacing, indexing="ij"), axis=2)
        self._probes = boom.positions[:, None, None] + around

    def read_job(self, folder: Path, product: Product) -> Plane | None:
        """Takes in where earlier runs put this product. Gives the plane that it laid them on."""
        plane, boom = None, self._boom
        for path in record_files(folder) if folder.is_dir() else []:
            for entry in read_record(path):
                if isinstance(entry, Header):
                    if entry.product.name != product.name:
                        break
                    boom = entry.boom
                elif isinstance(entry, Span) and entry.places and any(entry.litres):
                    plane = plane or Plane(*entry.places[0][:2])
                    self._by_fix.add(_wetted(entry, boom, _on(plane, entry.places)))
        return plane

    def add(self, span: Span, position: Position | None) -> None:
        if any(span.litres):
            self._fresh = np.concatenate([self._fresh, _wetted(span, self._boom, span.poses)])
            self._fresh_nozzles = np.append(self._fresh_nozzles, np.flatnonzero(span.litres))
            if span.places and position and position.plane:
                self._fresh_by_fix.append((span.poses[1], _wetted(span, self._boom, _on(position.plane, span.places))))

    def forget_odometry(self) -> None:
        while self._fresh_by_fix:
            self._by_fix.add(self._fresh_by_fix.popleft()[1])
        self._by_odom = TreatedGround(self._odom_bytes)
        self._fresh, self._fresh_nozzles = self._fresh[:0], self._fresh_nozzles[:0]

    def move(self, pose: Pose, speed: Floats) -> None:
        if len(self._fresh) and (pose.distance(self._moved_to) > _BEHIND / 3 or speed.min() <= 0):
            self._moved_to = pose
            nozzles = pose.carry(self._boom.positions)[self._fresh_nozzles]
            left = np.linalg.norm(self._fresh[:, 1:3].mean(axis=1) - nozzles, axis=1) > _BEHIND
            left |= speed[self._fresh_nozzles] <= 0
            self._by_odom.add(self._fresh[left])
            self._fresh, self._fresh_nozzles = self._fresh[~left], self._fresh_nozzles[~left]
        while self._fresh_by_fix and self._fresh_by_fix[0][0].distance(pose) > _BEHIND_BY_FIX:
            self._by_fix.add(self._fresh_by_fix.popleft()[1])

    def treated(self, pose: Pose, position: Position | None) -> Bools:
        """Nozzles with more than about a third of their line over treated ground."""
        points = pose.carry(self._probes.reshape(-1, 2))
        found = self._by_odom.holds(points)
        if position and position.odom:
            found |= self._by_fix.holds(position.odom.carry(points))
        return np.asarray(found.reshape(self._probes.shape[:3]).sum(axis=2).max(axis=1) > 1)
