"""Decides every nozzle's duty. It starts disarmed, and whatever it is unsure of stays closed."""

import math
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from shapely.geometry.base import BaseGeometry

from crop_severity_ros.arrays import Bools, Floats, Integers
from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.camera_feed import CameraFeed, Sighting
from crop_severity_ros.spraying.demand import dose
from crop_severity_ros.spraying.feedback import FeedbackWatch
from crop_severity_ros.spraying.history import History
from crop_severity_ros.spraying.plants import PlantFinder
from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.position import Fix, Position
from crop_severity_ros.spraying.projection import RANGE
from crop_severity_ros.spraying.record import Confirmation, Event, FlaggedPlant, Header, RecordWriter, Span
from crop_severity_ros.spraying.rig import Rig
from crop_severity_ros.spraying.spans import Spans, Tick
from crop_severity_ros.spraying.state import Hold, State
from crop_severity_ros.spraying.timing import ValveTiming
from crop_severity_ros.spraying.track import Track
from crop_severity_ros.spraying.treatment_map import UNSEEN, TreatmentMap

LONGEST_TEST = 120.0
MOST_PLANTS_LISTED = 500
_TRAIL_SPANS = 200
_CLOCK_JUMP = 1.0
_CONFIRM_EVERY = 0.25


@dataclass(frozen=True, eq=False)
class Command:
    """The arrays have an entry for each nozzle, from left to right."""

    sequence: int
    duty: Floats
    rate: Floats
    state: Integers
    due: Floats
    """The rate that the ground asks for, sprayed or not."""
    holds: tuple[Hold, ...]
    """Everything that keeps a nozzle closed and wants the operator's attention."""


def _reach(rig: Rig, policy: Policy) -> float:
    """How far from the boom's middle the map must extend."""
    boom = rig.boom
    views = [
        math.hypot(camera.x - boom.x, camera.y - boom.y) + min(RANGE, 2 * camera.z / math.sin(camera.pitch) ** 3)
        for camera in rig.cameras.values()
    ]
    return max(boom.nozzles * boom.spacing / 2 + boom.footprint_width + policy.margin + 1, *views)


class Sprayer:
    """Feed it odometry, frames, fixes and feedback as they come, and call `tick` at the rig's command rate.

    `job` is the folder of this job's records. Use it as a context manager, which completes the record.
    """

    def __init__(self, rig: Rig, policy: Policy, job: Path, zones: BaseGeometry | None = None) -> None:
        if zones is not None and not rig.antenna:
            raise InputError("no-spray zones need a position fix: set antenna.x and antenna.y")
        self.rig, self.policy = rig, policy
        self.track = Track(rig.odom_timeout)
        self.ground = TreatmentMap(_reach(rig, policy), policy)
        self.cameras = {name: CameraFeed(name, rig, policy, self.ground.cell) for name in rig.cameras}
        self.feedback = FeedbackWatch(rig.feedback_timeout, rig.require_feedback)
        self.plants: deque[FlaggedPlant] = deque(maxlen=MOST_PLANTS_LISTED)
        self.trail: deque[Span] = deque(maxlen=_TRAIL_SPANS)
        """The latest stretches with an open valve."""
        self._history = History(rig.boom, rig.antenna is not None)
        self._position = (
            Position(rig.antenna, zones, self._history.read_job(job, policy.product)) if rig.antenna else None
        )
        self._timing = ValveTiming(rig, policy, self.ground.cell)
        self._finder = PlantFinder(rig.boom, policy, self.ground.cell)
        self._spans = Spans(rig.boom, self._position)
        self.record = RecordWriter(job, Header.of(policy, rig.boom))
        self._disarmed: str | None = "not armed since the start"
        self._test: tuple[float, Floats] | None = None
        self._sequence = 0
        self._ticked_at: float | None = None
        self._confirmed_at = -math.inf

    def __enter__(self) -> "Sprayer":
        return self

    def __exit__(self, *_: object) -> None:
        self._end_span()
        self._write_confirmations()
        self.record.close()

    @property
    def armed(self) -> bool:
        return self._disarmed is None

    @property
    def pose(self) -> Pose:
        """Where the vehicle last was."""
        return self._spans.last.pose if self._spans.last else Pose(0, 0, 0)

    def arm(self, now: float) -> None:
        self.feedback.forgive_flow()
        if not self.armed:
            self.record.retry()
            if fault := self.feedback.fault(now) or self.record.fault:
                raise InputError(fault)
            self._disarmed = None
            self.record.write(Event(time=now, what="armed"))

    def disarm(self, now: float, why: str) -> None:
        if self.armed:
            self._disarmed, self._test = why, None
            self.record.write(Event(time=now, what=f"disarmed: {why}"))

    def test_nozzles(self, now: float, nozzles: list[int], duty: float, seconds: float) -> None:
        """Opens nozzles, counted from 0 on the left, while the vehicle stands."""
        if not nozzles or not set(nozzles) <= set(range(self.rig.boom.nozzles)):
            raise InputError(f"nozzles must list some of 0 to {self.rig.boom.nozzles - 1}")
        if not (duty > 0 and self.rig.boom.min_duty - 1e-6 <= duty <= 1 and 0 < seconds <= LONGEST_TEST):
            raise InputError(f"duty must be from {self.rig.boom.min_duty:g} to 1, for up to {LONGEST_TEST:g} s")
        if why := self._against_testing(now):
            raise InputError(why)
        self._test = (now + seconds, duty * np.isin(np.arange(self.rig.boom.nozzles), nozzles))
        self.record.write(Event(time=now, what=f"testing nozzles {nozzles} at duty {duty:.2f} for {seconds:g} s"))

    def _against_testing(self, now: float) -> str | None:
        if self._disarmed:
            return f"disarmed: {self._disarmed}"
        zoned = self._position if self._position and self._position.has_zones else None
        if hold := self.track.hold(now) or (zoned and zoned.hold(now)):
            return hold.why
        velocity = self.track.newest.velocity
        if max(abs(velocity.left), *np.abs(velocity.forward_at(self.rig.boom.offsets))) >= self.rig.min_speed:
            return "the vehicle is moving"
        return "the boom is at a no-spray zone" if self._near_zone(now).any() else None

    def add_odometry(self, now: float, stamp: float, pose: Pose, velocity: Velocity) -> None:
        if self.track.add(now, stamp, pose, velocity):
            self._start_afresh(now, "odometry jumped")

    def add_frame(self, now: float, camera: str, frame: Sighting) -> None:
        self.cameras[camera].add(now, frame, self.track, self.ground)

    def add_fix(self, now: float, fix: Fix) -> None:
        if self._position:
            self._position.add(now, fix, self.track)

    def _start_afresh(self, now: float, why: str) -> None:
        """Nothing that was placed in `odom` can be trusted any more."""
        self._end_span()
        self.disarm(now, why)
        self._spans.track += 1
        self.ground.clear()
        self.plants.clear()
        self.trail.clear()
        self._history.forget_odometry()
        if self._position:
            self._position.forget_odometry()
        self._timing.forget()
        self._finder.forget()
        for camera in self.cameras.values():
            camera.forget()

    def _keep(self, span: Span | None) -> None:
        if span:
            self.record.write(span)
            self._history.add(span, self._position)
            if any(span.litres):
                self.trail.append(span)

    def _end_span(self) -> None:
        if last := self._spans.last:
            self._keep(self._spans.end(last.time, last.pose))

    def _write_confirmations(self) -> None:
        for sequence in self.feedback.take_confirmed():
            self.record.write(Confirmation(sequence=sequence))

    def _near_zone(self, now: float) -> Bools:
        """Counts the ground that a nozzle would still wet if this were the last command to arrive."""
        boom = self.rig.boom
        if not self._position or not self._position.has_zones:
            return np.zeros(boom.nozzles, bool)
        start = self.track.ahead(now).carry(boom.positions)
        end = self.track.ahead(now + self.rig.valid_for + max(boom.open_delay, boom.close_delay)).carry(boom.positions)
        reach = np.linalg.norm(end - start, axis=1) / 2 + math.hypot(boom.footprint_width, boom.footprint_length) / 2
        return self._position.near_zone((start + end) / 2, reach)

    def _landing(self, now: float) -> Pose:
        return self.track.ahead(now + (self.rig.boom.open_delay + self.rig.boom.close_delay) / 2)

    def _closed(self, now: float, pose: Pose, state: State) -> Tick:
        nothing = np.zeros(self.rig.boom.nozzles)
        return Tick(
            now, self._sequence, pose, np.full(nothing.shape, state.value), nothing.astype(np.uint8), nothing, nothing
        )

    def _watch(self, now: float) -> None:
        """Disarms on whatever must not end without the operator's word."""
        before, self._ticked_at = self._ticked_at, now
        if before is not None and not 0 <= now - before <= max(_CLOCK_JUMP, 2 * self.rig.valid_for):
            self._start_afresh(now, f"the clock jumped, or this node stalled, by {now - before:+.2f} s")
            self.track.clear()
            self.feedback.forget_times()
        if fault := self.feedback.fault(now) or self.record.fault:
            self.disarm(now, fault)
        if self._test:
            why = "its time is up" if now >= self._test[0] else self._against_testing(now)
            if why:
                self._test = None
                self.record.write(Event(time=now, what=f"nozzle test ended: {why}"))
        if abs(now - self._confirmed_at) > _CONFIRM_EVERY:
            self._confirmed_at = now
            self._write_confirmations()
        last = self._spans.last
        if last and now - last.time > self.rig.valid_for:  # The controller closed the valves in between.
            expired = last.time + self.rig.valid_for
            self._keep(self._spans.add(self._closed(expired, self._landing(expired), State.UNKNOWN)))

    def tick(self, now: float) -> Command:
        self._sequence += 1
        self._watch(now)
        disarmed = [Hold(State.DISARMED, f"disarmed: {self._disarmed}")] if self._disarmed else []
        if hold := self.track.hold(now):
            self._timing.forget()
            tick = self._closed(now, self.pose, (*disarmed, hold)[0].state)
            rate, holds = tick.duty, [*disarmed, hold]
            if self._spans.last:
                self._keep(self._spans.add(tick))
        else:
            tick, rate, holds = self._decide(now, disarmed)
            self._keep(self._spans.add(tick))
            self._list_plants(now, tick.pose)
        self.feedback.sent(now, self._sequence, float(tick.duty.sum()) * self.rig.boom.flow_l_min)
        return Command(self._sequence, tick.duty, rate, tick.state, tick.due, tuple(holds))

    def _decide(self, now: float, holds: list[Hold]) -> tuple[Tick, Floats, list[Hold]]:
        boom, pose = self.rig.boom, self._landing(now)
        speed = self.track.newest.velocity.forward_at(boom.offsets)
        self.ground.follow(pose.then(Pose(boom.x, boom.y, 0)))
        self._history.move(pose, speed)
        due, level = self._timing.due(now, self.track, self.ground)
        duty, rate, state = dose(due, np.maximum(speed, self.rig.min_speed), boom, self.policy.product)

        # From the least reason to the greatest, since each overwrites the ones before.
        state[(due == 0) & (level == UNSEEN)] = State.UNSEEN
        if due.any():
            state[self._history.treated(pose, self._position) & (due > 0)] = State.ALREADY_TREATED
        state[speed < self.rig.min_speed] = State.STOPPED
        no_fix = self._position.hold(now) if self._position else None
        whole_boom = [*holds, no_fix] if no_fix else holds
        holds = [*whole_boom, *self._close_unwatched(now, state)]
        state[self._near_zone(now)] = State.NO_SPRAY_ZONE
        if whole_boom:
            state[:] = whole_boom[0].state

        is_open = (state == State.SPRAYING.value) | (state == State.SPRAYING_SHORT.value)
        tick = Tick(now, self._sequence, pose, state, level, due, duty * is_open)
        if self._test:
            tested = np.where(self._test[1] > 0, State.TESTING.value, state)
            tick = replace(tick, state=tested, duty=self._test[1])
        return tick, rate * is_open, holds

    def _close_unwatched(self, now: float, state: Integers) -> list[Hold]:
        """A nozzle needs one sound camera that sees its ground."""
        holds, watched = [], np.zeros(len(state), bool)
        reason = np.full(len(state), State.NO_CAMERA.value)
        for camera in self.cameras.values():
            if hold := camera.hold(now):
                holds.append(hold)
                reason[camera.nozzles] = hold.state
            else:
                watched |= camera.nozzles
        state[~watched] = reason[~watched]
        if not holds and not watched.all():
            holds.append(Hold(State.NO_CAMERA, f"no camera sees nozzles {np.flatnonzero(~watched).tolist()}"))
        return holds

    def _list_plants(self, now: float, pose: Pose) -> None:
        for x, y, grade in self._finder.look(self.ground, pose):
            response = self.policy.responses[grade]
            plant = FlaggedPlant(
                time=now,
                track=self._spans.track,
                x=x,
                y=y,
                place=self._position and self._position.place(Pose(x, y, 0)),
                grade=grade,
                action="remove" if response.action == "remove" else "scout",
                note=response.note,
            )
            self.plants.append(plant)
            self.record.write(plant)
