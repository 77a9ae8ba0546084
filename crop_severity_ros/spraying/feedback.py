"""Compares what the valve controller reports with what it was told."""

import math
from collections import deque
from typing import NamedTuple

_LEAST_FLOW_SHARE = 0.7
_DRY_SECONDS = 1.0
_FAULTS = {1: "the tank is empty", 2: "pressure is out of range", 3: "a valve has failed"}


class Feedback(NamedTuple):
    sequence: int
    flow_l_min: float | None = None
    fault: int = 0


class _Sent(NamedTuple):
    sequence: int
    time: float
    flow_l_min: float


class FeedbackWatch:
    """Once any feedback has been heard, it is required."""

    def __init__(self, timeout: float, required: bool) -> None:
        self._timeout, self._required = timeout, required
        self._sent: deque[_Sent] = deque(maxlen=2000)
        self._answered = _Sent(0, -math.inf, 0)
        self._reported = 0
        self._owed_litres = self._dry_seconds = 0.0
        self._run_start = 0
        self._confirmed: list[tuple[int, int]] = []

    def sent(self, now: float, sequence: int, flow_l_min: float) -> None:
        self._sent.append(_Sent(sequence, now, flow_l_min))

    def forget_times(self) -> None:
        self._sent.clear()
        self._answered = _Sent(0, -math.inf, 0)

    def forgive_flow(self) -> None:
        """Only spraying again can show that the tank was filled."""
        if self._dry_seconds > _DRY_SECONDS:
            self._owed_litres = self._dry_seconds = 0.0
            self._run_start = self._answered.sequence + 1

    def add(self, feedback: Feedback) -> None:
        self._required, self._reported = True, feedback.fault
        newer = [each for each in self._newest_first() if each.sequence <= feedback.sequence]
        if not newer or newer[0].sequence != feedback.sequence:
            return
        before, self._answered = self._answered, newer[0]
        seconds = self._answered.time - before.time
        if feedback.fault or seconds > self._timeout:
            self._run_start = feedback.sequence + 1
            return
        if feedback.flow_l_min is not None:
            # Flow lags its command, so litres are compared, not moments.
            commanded = sum(each.flow_l_min for each in newer) / len(newer)
            measured = feedback.flow_l_min if math.isfinite(feedback.flow_l_min) else 0
            owed = self._owed_litres + (_LEAST_FLOW_SHARE * commanded - measured) * seconds / 60
            self._owed_litres = max(owed, -measured * seconds / 60)  # A reading may stand for the next interval too.
            self._dry_seconds = (self._dry_seconds + seconds * (commanded > 0)) * (self._owed_litres > 0)
        if self._owed_litres <= 0:
            if self._confirmed and self._confirmed[-1][1] + 1 == self._run_start:
                self._run_start = self._confirmed.pop()[0]
            self._confirmed.append((self._run_start, feedback.sequence))
            self._run_start = feedback.sequence + 1

    def _newest_first(self) -> list[_Sent]:
        """The commands that have had no answer."""
        while self._sent and self._sent[0].sequence <= self._answered.sequence:
            self._sent.popleft()
        return list(reversed(self._sent))

    def take_confirmed(self) -> list[tuple[int, int]]:
        """Inclusive ranges of sequence numbers that were carried out, since the last call."""
        confirmed, self._confirmed = self._confirmed, []
        return confirmed

    def fault(self, now: float) -> str | None:
        if self._reported:
            return f"the controller reports fault {self._reported}: {_FAULTS.get(self._reported, 'see its manual')}"
        if self._required and now - self._answered.time > self._timeout:
            return f"the controller has answered no command of the last {self._timeout:g} s on spray_feedback"
        if self._dry_seconds > _DRY_SECONDS:
            return "the measured flow is far below the commanded one; is the tank empty?"
        return None
