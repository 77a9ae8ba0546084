"""Whether a nozzle sprays, or why not."""

import enum
from typing import NamedTuple


class State(enum.IntEnum):
    """The numbers are those of SprayCommand.state, and are stored in records."""

    UNKNOWN = 0
    SPRAYING = 1
    SPRAYING_SHORT = 2
    TESTING = 3
    NOTHING_DUE = 4
    UNSEEN = 5
    ALREADY_TREATED = 6
    DISARMED = 7
    STOPPED = 8
    TOO_SLOW = 9
    NO_ODOMETRY = 10
    NO_CAMERA = 11
    CLOCKS_DIFFER = 12
    PICTURE_DISAGREES = 13
    WRONG_PROFILE = 14
    NO_FIX = 15
    NO_SPRAY_ZONE = 16

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class Hold(NamedTuple):
    """A reason to keep nozzles closed, with the words for the operator."""

    state: State
    why: str


CLOCK_TOLERANCE = 0.05
"""How far ahead of this machine's clock a stamp may be, s."""
