"""Gathers ticks into the record's spans."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crop_severity_ros.arrays import Floats, Integers
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.position import Position
from crop_severity_ros.spraying.record import Span
from crop_severity_ros.spraying.rig import Boom
from crop_severity_ros.spraying.treatment_map import BARE

_LONGEST_SECONDS, _LONGEST_METRES, _LARGEST_TURN = 0.5, 0.3, 0.05


@dataclass(frozen=True, eq=False)
class Tick:
    """One decision for every nozzle, which holds until the next."""

    time: float
    sequence: int
    pose: Pose
    """Where the vehicle is when the valves respond."""
    state: Integers
    level: Integers
    due: Floats
    duty: Floats

    def like(self, other: "Tick") -> bool:
        return self._kind == other._kind

    @cached_property
    def _kind(self) -> bytes:
        """Soil and healthy leaves count as one, or every leaf's edge would add a line to the record."""
        return b"".join(each.tobytes() for each in (self.state, self.due, self.level + (self.level == BARE)))


def _rounded(pose: Pose) -> Pose:
    return Pose(round(pose.x, 4), round(pose.y, 4), round(pose.yaw, 5))


class Spans:
    def __init__(self, boom: Boom, position: Position | None) -> None:
        self._boom, self._position = boom, position
        self._ticks: list[Tick] = []
        self.track = 0

    @property
    def last(self) -> Tick | None:
        return self._ticks[-1] if self._ticks else None

    def add(self, tick: Tick) -> Span | None:
        """Gives the span that this tick ends, if it ends one."""
        span = None
        if self._ticks:
            first = self._ticks[0]
            if (
                not tick.like(first)
                or tick.time - first.time >= _LONGEST_SECONDS
                or tick.pose.distance(first.pose) > _LONGEST_METRES
                or abs(tick.pose.yaw - first.pose.yaw) > _LARGEST_TURN
            ):
                span = self.end(tick.time, tick.pose)
        self._ticks.append(tick)
        return span

    def end(self, time: float, pose: Pose) -> Span | None:
        """None if the vehicle only stood."""
        ticks, self._ticks = self._ticks, []
        if not ticks:
            return None
        first = ticks[0]
        seconds = np.diff([*(tick.time for tick in ticks), time])
        litres = seconds @ np.array([tick.duty for tick in ticks]) * self._boom.flow_l_min / 60
        poses = (_rounded(first.pose), _rounded(pose))
        if not litres.any() and poses[0] == poses[1]:
            return None
        start, end = (self._position and self._position.place(each) for each in poses)
        return Span(
            time=(round(first.time, 3), round(time, 3)),
            sequence=(first.sequence, ticks[-1].sequence),
            track=self.track,
            poses=poses,
            places=(start, end) if start and end else None,
            state=first.state.tolist(),
            level=np.max([tick.level for tick in ticks], axis=0).tolist(),
            due_l_ha=first.due.tolist(),
            litres=litres.round(9).tolist(),
        )
