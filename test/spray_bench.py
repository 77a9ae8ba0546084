"""Drives a Sprayer over rectangles of disease. Its camera casts rays, sharing nothing with the projection."""

import cmath
import math
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pyproj
import shapely
import yaml

from crop_severity_ros.grading.grades import Status
from crop_severity_ros.spraying.camera_feed import Sighting
from crop_severity_ros.spraying.feedback import Feedback
from crop_severity_ros.spraying.policy import load_policy
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.position import Fix
from crop_severity_ros.spraying.projection import Lens
from crop_severity_ros.spraying.rig import Rig
from crop_severity_ros.spraying.sprayer import Command, Sprayer

POLICY = load_policy("general_water")
RELEASED_CONFIG = Path(__file__).parent / "spraying/config_0.1.0.yaml"
_PARAMETERS = yaml.safe_load(RELEASED_CONFIG.read_text())["/**/dose"]["ros__parameters"]
RIG = Rig(
    boom=_PARAMETERS["boom"],
    cameras={"camera": _PARAMETERS["camera"] | {"pitch": math.pi / 2}},
    canopy_height=_PARAMETERS["canopy_height"],
)
STEP = 0.01
EARTH = pyproj.Proj(proj="tmerc", lon_0=8.5, lat_0=47.4, datum="WGS84")
_LEAVES = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((1500, 1500)), (0, 0), 4) > 0


def create_lens(width, height):
    """Returns a lens whose image is 1.16 m wide on the canopy of RIG."""
    return Lens(width, height, (width * 0.9 / 1.16,) * 2, ((width - 1) / 2, (height - 1) / 2))


LENS = create_lens(1920, 1440)


class Patch(NamedTuple):
    """Foliage of one grade. By default it lies under nozzle 3 alone, margin included."""

    start: float
    end: float
    grade: int = 4
    right: float = 0.052
    left: float = 0.073


EVERYWHERE = Patch(-1e4, 1e4, 4, -1e4, 1e4)
WIDE = {"right": -0.4, "left": 0.4}


class Moment(NamedTuple):
    time: float
    place: complex
    yaw: float
    command: Command


def rig_with(boom=(), camera=(), **others):
    values = RIG.model_dump() | others
    values["boom"] |= dict(boom)
    values["cameras"] = {
        name: RIG.cameras["camera"].model_dump() | dict(camera) | mount
        for name, mount in others.get("cameras", {"camera": {}}).items()
    }
    return Rig(**values)


def in_degrees(shape):
    return shapely.transform(shape, lambda points: np.column_stack(EARTH(*points.T, inverse=True)))


def _ground_in_view(lens, mount, canopy_height):
    """Where the middle of each grid cell lies, as complex numbers in the vehicle's frame."""
    columns, rows = np.meshgrid((np.arange(64) + 0.5) * lens.width / 64, (np.arange(48) + 0.5) * lens.height / 48)
    matrix = np.array([[lens.focal[0], 0, lens.centre[0]], [0, lens.focal[1], lens.centre[1]], [0, 0, 1]])
    undistort = cv2.fisheye.undistortPoints if lens.model == "equidistant" else cv2.undistortPoints
    pixels = np.dstack([columns, rows]).reshape(-1, 1, 2) - 0.5
    right, down = (
        undistort(pixels, matrix, np.array(lens.distortion or [0.0] * 4)).reshape(48, 64, 2).transpose(2, 0, 1)
    )
    rolled = (right + 1j * down) * cmath.rect(1, mount.roll)
    ahead = math.cos(mount.pitch) - rolled.imag * math.sin(mount.pitch)
    fall = math.sin(mount.pitch) + rolled.imag * math.cos(mount.pitch)
    reach = (ahead - 1j * rolled.real) * (mount.z - canopy_height) / fall
    return complex(mount.x, mount.y) + reach * cmath.rect(1, mount.yaw)


class Bench:
    """The field's x is east and its y north; `odom` is that frame turned by `odom_yaw` and moved by `odom_shift`."""

    def __init__(self, job, patches=(), rig=RIG, policy=POLICY, lens=LENS, zones=None, armed=True):
        self.patches, self.rig, self.policy, self.job = patches, rig, policy, job
        self.image_size = (lens.width, lens.height)
        self.sprayer = Sprayer(rig, policy, job, zones and in_degrees(zones))
        self.views = {name: _ground_in_view(lens, mount, rig.canopy_height) for name, mount in rig.cameras.items()}
        for camera in self.sprayer.cameras.values():
            camera.set_lens(lens)
        self.time, self.place, self.yaw, self.steps = 1.8e9, 0j, 0.0, 0
        self.odom_yaw, self.odom_shift = 0.0, 0j
        self.log, self._frames = [], deque()
        if armed:
            self.sprayer.arm(self.time)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.sprayer.__exit__()

    def sighting(self, camera):
        ground = self.place + self.views[camera] * cmath.rect(1, self.yaw)
        x, y = ground.real, ground.imag
        grade = _LEAVES[(y // 0.01).astype(int) % 1500, (x // 0.01).astype(int) % 1500].astype(np.int8) - 1
        for patch in self.patches:
            grade[(patch.start <= x) & (x < patch.end) & (patch.right <= y) & (y < patch.left)] = patch.grade
        profile, canopy = self.policy.profile, (grade >= 0) * np.uint8(255)
        return Sighting(
            self.time, Status.GRADED, profile.name, profile.hash, self.image_size, canopy, grade, self.steps + 1
        )

    def odometry(self, speed, turn):
        place = self.place * cmath.rect(1, self.odom_yaw) + self.odom_shift
        pose = Pose(place.real, place.imag, math.remainder(self.yaw + self.odom_yaw, math.tau))
        return {"stamp": self.time, "pose": pose, "velocity": Velocity(speed, 0, turn)}

    def fix(self, deviation):
        antenna = self.place + complex(self.rig.antenna.x, self.rig.antenna.y) * cmath.rect(1, self.yaw)
        return Fix(self.time, *EARTH(antenna.real, antenna.imag, inverse=True), deviation)

    def run(self, seconds, speed=1.0, turn=0.0, delay=0.05, odometry=None, frame=None, fix=0.02, feedback=None):
        """Gives the commands. `odometry` and `frame` may alter each input or, by giving None, withhold it."""
        first = len(self.log)
        for step in range(round(seconds / STEP)):
            now, forward = self.time, speed(step * STEP) if callable(speed) else speed
            reading = self.odometry(forward, turn)
            if self.steps % 2 == 0 and (reading := odometry(reading) if odometry else reading):
                self.sprayer.add_odometry(now, **reading)
            if self.rig.antenna and fix and self.steps % 10 == 0:
                self.sprayer.add_fix(now, self.fix(fix))
            for name in self.views if self.steps % 3 == 0 else ():
                if seen := frame(name, self.sighting(name)) if frame else self.sighting(name):
                    self._frames.append((now + (delay() if callable(delay) else delay), name, seen))
            while self._frames and self._frames[0][0] <= now:
                self.sprayer.add_frame(now, *self._frames.popleft()[1:])
            command = self.sprayer.tick(now)
            if feedback and self.steps % 5 == 0:
                flow = float(command.duty.sum()) * self.rig.boom.flow_l_min
                self.sprayer.feedback.add(feedback(Feedback(command.sequence, flow)))
            self.log.append(Moment(now, self.place, self.yaw, command))
            self.place += forward * STEP * cmath.rect(1, self.yaw + turn * STEP / 2)
            self.time, self.yaw, self.steps = now + STEP, self.yaw + turn * STEP, self.steps + 1
        return [moment.command for moment in self.log[first:]]

    def sprays(self, nozzle):
        """From where to where along x the nozzle was when liquid came out."""
        boom, times = self.rig.boom, [moment.time for moment in self.log]
        xs = [moment.place.real + boom.x for moment in self.log]
        switches = np.flatnonzero(np.diff([0, *(moment.command.duty[nozzle] > 0 for moment in self.log), 0]))
        moments = np.take(times, switches, mode="clip").reshape(-1, 2) + np.array([boom.open_delay, boom.close_delay])
        return np.interp(moments, times, xs)


def changed(**values):
    return lambda _, seen: replace(seen, **values)


def stamped_off(seconds):
    return lambda _, seen: replace(seen, stamp=seen.stamp + seconds)


def withheld(*_):
    return None


def any_open(commands):
    return any(command.duty.any() for command in commands)


def reasons(command):
    return "; ".join(hold.why for hold in command.holds)
