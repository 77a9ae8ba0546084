"""The last seconds of odometry: where the vehicle was when a frame was taken, and where it is about to be."""

import math
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.state import CLOCK_TOLERANCE, Hold, State

_KEPT_SECONDS = 6.0
_JUMP_METRES, _JUMP_RADIANS = 0.15, 0.2
_FASTEST = 15.0
_AGREEMENT_SECONDS = 0.2
_STAMP = attrgetter("stamp")


class Reading(NamedTuple):
    stamp: float
    pose: Pose
    """Its yaw does not wrap."""
    velocity: Velocity
    odometer: float
    """Forward distance by the poses, m."""
    claimed: float
    """The same by the velocities."""


class Track:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._readings: list[Reading] = []
        self._fault: Hold | None = None

    @property
    def newest(self) -> Reading:
        return self._readings[-1]

    def clear(self) -> None:
        self._readings.clear()

    def add(self, now: float, stamp: float, pose: Pose, velocity: Velocity) -> bool:
        """True if the pose or its time jumped; the track then starts again from this reading."""
        if not all(map(math.isfinite, (stamp, *pose, *velocity))) or max(map(abs, velocity)) > _FASTEST:
            self._fault = Hold(State.NO_ODOMETRY, "odometry holds NaN or an impossible speed")
            return False
        if stamp > now + CLOCK_TOLERANCE:
            self._fault = Hold(State.CLOCKS_DIFFER, f"odometry is stamped {stamp - now:.2f} s ahead of this clock")
            return False
        odometer, claimed, jumped = 0.0, 0.0, False
        if self._readings:
            last = self.newest
            seconds = stamp - last.stamp
            if -self._timeout < seconds <= 0:
                return False
            pose = pose._replace(yaw=last.pose.yaw + math.remainder(pose.yaw - last.pose.yaw, math.tau))
            step = Velocity(*((a + b) / 2 for a, b in zip(last.velocity, velocity, strict=True))).over(seconds)
            expected, claimed, heading = last.pose.then(step), last.claimed + step.x, (pose.yaw + last.pose.yaw) / 2
            moved = (pose.x - last.pose.x) * math.cos(heading) + (pose.y - last.pose.y) * math.sin(heading)
            odometer = last.odometer + moved
            jumped = (
                seconds < 0 or expected.distance(pose) > _JUMP_METRES or abs(expected.yaw - pose.yaw) > _JUMP_RADIANS
            )
        del self._readings[: len(self._readings) if jumped else self._index(stamp - _KEPT_SECONDS)]
        self._readings.append(Reading(stamp, pose, velocity, odometer, claimed))
        self._fault = self._disagreement()
        return jumped

    def _index(self, stamp: float) -> int:
        return bisect_left(self._readings, stamp, key=_STAMP)

    def _disagreement(self) -> Hold | None:
        """Duty follows the twist, so a twist that the pose does not bear out would be a wrong dose."""
        now, then = self.newest, self._readings[self._index(self.newest.stamp - _AGREEMENT_SECONDS)]
        moved, claimed = now.odometer - then.odometer, now.claimed - then.claimed
        if abs(moved - claimed) > 0.03 + 0.25 * abs(claimed):
            return Hold(State.NO_ODOMETRY, f"odometry's pose moved {moved:.2f} m where its twist gives {claimed:.2f} m")
        return None

    def hold(self, now: float) -> Hold | None:
        if self._fault:
            return self._fault
        if not self._readings:
            return Hold(State.NO_ODOMETRY, "no odometry yet")
        if (age := now - self.newest.stamp) > self._timeout:
            return Hold(State.NO_ODOMETRY, f"the newest odometry is stamped {age:.2f} s ago")
        return None

    def ahead(self, stamp: float) -> Pose:
        return self.newest.pose.then(self.newest.velocity.over(stamp - self.newest.stamp))

    def at(self, stamp: float) -> Pose | None:
        """None where odometry is missing."""
        index = self._index(stamp)
        if not index:
            return None
        before = self._readings[index - 1]
        if index == len(self._readings):
            return self.ahead(stamp) if stamp - before.stamp <= self._timeout else None
        after = self._readings[index]
        if after.stamp - before.stamp > 2 * self._timeout:
            return None
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        return Pose(*(a + share * (b - a) for a, b in zip(before.pose, after.pose, strict=True)))

    def travelled(self, stamps: Floats, offset: float) -> Floats:
        """The odometer of a point so far to the left of the origin; NaN before the track begins."""
        kept = [*self._readings[: -1 : max(len(self._readings) // 100, 1)], self.newest]
        distances = [each.odometer - each.pose.yaw * offset for each in kept]
        beyond = np.maximum(stamps - self.newest.stamp, 0) * self.newest.velocity.forward_at(np.array(offset))
        travelled: Floats = np.interp(stamps, [each.stamp for each in kept], distances, left=np.nan) + beyond
        return travelled
