"""One camera's frames on their way to the map, and whether its nozzles may rely on them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Integers
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import FrameGrades, Status
from crop_severity_ros.grading.grid import NO_GRADE, UNKNOWN_GRADE, encode_fraction
from crop_severity_ros.spraying.picture_motion import PictureMotion
from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.projection import Lens, Projection
from crop_severity_ros.spraying.resolution import describe_low_resolution, rank_resolution
from crop_severity_ros.spraying.rig import Rig
from crop_severity_ros.spraying.state import CLOCK_TOLERANCE, Hold, State
from crop_severity_ros.spraying.track import Track
from crop_severity_ros.spraying.treatment_map import BARE, FIRST_GRADE, TreatmentMap

_LEAST_CANOPY = 100
"""Of 255. Under half, so that a leaf's tip counts."""
_FITTED_WITHIN = 1.5
"""Frames this early or late are of no use to the map, but can still show which time_offset would fit, s."""
_FROZEN_AFTER = 0.03
"""The same picture after this much travel is a frozen one, m."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the sprayer needs of a graded frame."""

    stamp: float
    status: Status
    profile: str
    profile_hash: str
    size: tuple[int, int]
    canopy: Bytes
    grade: Integers
    checksum: int = 0
    """Of the picture; 0 if unknown."""

    @staticmethod
    def of(grades: FrameGrades, stamp: float) -> "Sighting":
        profile, size, grid = grades.profile, (grades.width, grades.height), grades.grid
        return Sighting(
            stamp, grades.status, profile.name, profile.hash, size, encode_fraction(grid.canopy), grid.grade
        )


def _fill_unknown_canopy(frame: Sighting) -> Bytes:
    """Sets unknown cells to the mean canopy. Their outline is fixed in the image, and would read as no motion."""
    is_known = frame.grade >= NO_GRADE
    if is_known.all() or not is_known.any():
        return frame.canopy
    return np.where(is_known, frame.canopy, np.uint8(frame.canopy[is_known].mean()))


class CameraFeed:
    def __init__(self, name: str, rig: Rig, policy: Policy, cell: float) -> None:
        self.name, self._rig, self._policy, self._cell = name, rig, policy, cell
        self._mount = rig.cameras[name]
        self._lens: Lens | None = None
        self.projection: Projection | None = None
        self.nozzles: Bools = np.zeros(rig.boom.nozzles, bool)
        """Those whose ground it sees."""
        self.status = Status.UNKNOWN
        self.unknown_fraction = 0.0
        """Of the grid cells of the latest usable frame."""
        self.pixel_size = math.nan
        """In metres on the canopy: the finest along each line of travel, for the worst line under the boom."""
        self._image_size = (0, 0)
        self._resolution_ranks: Bytes = np.zeros((0, 0), np.uint8)
        self._motion = PictureMotion(cell, self._mount.y, self._mount.time_offset)
        self._no_lens = "no camera_info yet"
        self._fault: Hold | None = None
        self._stamp = -math.inf
        self._picture: tuple[int, Pose] | None = None
        self._delay = self._interval = 0.0

    def forget(self) -> None:
        self._stamp, self._picture = -math.inf, None
        self._motion.forget_motion()

    def reject_lens(self, why: str) -> None:
        self._lens, self.projection, self._no_lens = None, None, why
        self.pixel_size = math.nan

    def set_lens(self, lens: Lens) -> None:
        if lens == self._lens:
            return
        try:
            self.projection = Projection(lens, self._mount, self._rig.canopy_height, self._cell)
        except InputError as error:
            self.reject_lens(str(error))
        else:
            sides = self.projection.outline[:, 1]
            self.nozzles = (self._rig.boom.offsets >= sides.min()) & (self._rig.boom.offsets <= sides.max())
            self._motion.forget_motion()
            self._update_resolution(self.projection, lens, (lens.width, lens.height))
        self._lens = lens

    def _update_resolution(self, projection: Projection, lens: Lens, image_size: tuple[int, int]) -> None:
        """`image_size` is that of the graded frames, which may be scaled from the size in `lens`."""
        pixel_size, boom = projection.pixel_size * lens.width / image_size[0], self._rig.boom
        self._image_size, self._resolution_ranks = image_size, rank_resolution(pixel_size, self._rig.leaf_length)
        line_y = projection.to_vehicle[1, 2] + self._cell * np.arange(len(pixel_size))
        is_under_boom = np.abs(line_y - boom.y) <= boom.nozzles * boom.spacing / 2
        self.pixel_size = float(np.fmax.reduce(np.fmin.reduce(pixel_size[is_under_boom], axis=1), initial=np.nan))

    def get_resolution_warning(self) -> str | None:
        if math.isnan(self.pixel_size):
            return None
        rig = self._rig
        return describe_low_resolution(
            self.pixel_size, rig.leaf_length, self._image_size, self._mount.z, rig.canopy_height
        )

    def _unfit(self, frame: Sighting) -> Hold | None:
        profile = self._policy.profile
        if (frame.profile, frame.profile_hash) != (profile.name, profile.hash):
            theirs, ours = f"'{frame.profile}' ({frame.profile_hash})", f"'{profile.name}' ({profile.hash})"
            return Hold(State.WRONG_PROFILE, f"it grades by {theirs}, but the policy is for {ours}")
        if not frame.status.is_usable or not self._lens:
            return None
        if not frame.grade.size or not all(frame.size) or frame.grade.max() >= len(profile.grades):
            return Hold(State.NO_CAMERA, "its grid is malformed")
        if abs(frame.size[0] * self._lens.height - frame.size[1] * self._lens.width) > 0.01 * math.prod(frame.size):
            return Hold(State.NO_CAMERA, "its picture has another shape than its camera_info")
        return None

    def add(self, now: float, frame: Sighting, track: Track, ground: TreatmentMap) -> None:
        stamp = frame.stamp + self._mount.time_offset
        if unfit := self._unfit(frame):
            self._fault = unfit
            return
        if not -CLOCK_TOLERANCE <= now - stamp <= self._mount.timeout:
            self._fault = Hold(State.CLOCKS_DIFFER, f"its frames arrive {now - stamp:+.2f} s after their stamps")
            if abs(now - stamp) < _FITTED_WITHIN and self.projection and frame.status.is_usable and not track.hold(now):
                self._motion.add(stamp, self.projection.lay(_fill_unknown_canopy(frame), cv2.INTER_LINEAR), track)
            return
        if stamp <= self._stamp:
            return
        self._delay += 0.1 * (now - stamp - self._delay)
        self._interval += 0.1 * (min(stamp - self._stamp, self._mount.timeout) - self._interval)
        self._stamp, self.status, self._fault = stamp, frame.status, None
        pose = track.at(stamp)
        if pose is None or self.projection is None or self._lens is None:
            return
        if self._picture and frame.checksum and frame.checksum == self._picture[0]:
            if pose.distance(self._picture[1]) > _FROZEN_AFTER:
                self._fault = Hold(State.PICTURE_DISAGREES, "its picture is frozen while the vehicle moves")
                return
        else:
            self._picture = (frame.checksum, pose)
        if not frame.status.is_usable:
            return
        if frame.size != self._image_size:
            self._update_resolution(self.projection, self._lens, frame.size)
        self.unknown_fraction = float(np.mean(frame.grade < NO_GRADE))
        canopy = self.projection.lay(_fill_unknown_canopy(frame), cv2.INTER_LINEAR)
        self._motion.add(stamp, canopy, track)
        if not self._motion.hold:
            # UNKNOWN_GRADE becomes UNSEEN, which casts no vote, and NO_GRADE becomes BARE.
            graded = (np.maximum(frame.grade, UNKNOWN_GRADE) + FIRST_GRADE).astype(np.uint8)
            levels = self.projection.lay(graded, cv2.INTER_NEAREST)
            np.minimum(levels, BARE, out=levels, where=canopy < _LEAST_CANOPY)
            ground.fuse(levels, self._resolution_ranks, pose.matrix @ self.projection.to_vehicle)

    def hold(self, now: float) -> Hold | None:
        hold = self._motion.offset or self._fault or self._motion.hold
        if self.projection is None:
            hold = Hold(State.NO_CAMERA, self._no_lens)
        elif not hold and now - self._stamp > self._mount.timeout:
            hold = Hold(State.NO_CAMERA, f"no graded frame in the last {self._mount.timeout:g} s")
        return hold and Hold(hold.state, f"camera '{self.name}': {hold.why}")

    @property
    def max_overlap_speed(self) -> float:
        """The highest speed at which all ground appears in two graded frames, m/s."""
        if self.projection is None or not self._interval:
            return math.inf
        return float(np.ptp(self.projection.outline[:, 0])) / (2 * self._interval)

    @property
    def highest_speed(self) -> float:
        """At which ground can still be seen twice and graded before the valve must open, m/s."""
        if self.projection is None:
            return math.inf
        boom = self._rig.boom
        lead = self.projection.outline[:, 0].max() - boom.x - boom.footprint_length / 2 - self._policy.margin
        latency = self._delay + 2 * self._interval + boom.open_delay + 1 / self._rig.command_rate
        return min(max(float(lead), 0) / latency, self.max_overlap_speed)
