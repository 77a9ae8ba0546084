"""Ties `odom` to the Earth, by position fixes. Heading comes from fitting their track to odometry's."""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np
import pyproj
import shapely
from shapely.geometry.base import BaseGeometry

from crop_severity_ros.arrays import Bools, Floats
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.rig import Antenna
from crop_severity_ros.spraying.state import CLOCK_TOLERANCE, Hold, State
from crop_severity_ros.spraying.track import Track

_DEVIATIONS = 3
_MOST_HEADING_ERROR = 0.25
_DRIFT = 0.03
"""Allowed for odometry, as a share of distance and in radians."""
_FARTHEST_ZONE = 20_000


class Fix(NamedTuple):
    stamp: float
    longitude: float
    latitude: float
    deviation: float
    """Horizontal, m. Infinite without a fix, or where the receiver does not say."""


class Place(NamedTuple):
    longitude: float
    latitude: float
    heading: float
    """Anticlockwise from east, rad."""


class Plane:
    """Metres east and north of a point."""

    def __init__(self, longitude: float, latitude: float) -> None:
        self._project = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, datum="WGS84")

    def metres(self, degrees: Floats) -> Floats:
        return np.column_stack(self._project(*degrees.T))

    def degrees(self, metres: Floats) -> Floats:
        return np.column_stack(self._project(metres[:, 0], metres[:, 1], inverse=True))

    def pose(self, place: Place) -> Pose:
        return Pose(*self._project(place.longitude, place.latitude), place.heading)

    def place(self, pose: Pose) -> Place:
        return Place(*self._project(pose.x, pose.y, inverse=True), pose.yaw)


class Position:
    def __init__(self, antenna: Antenna, zones: BaseGeometry | None, plane: Plane | None) -> None:
        self._antenna, self._zones_in_degrees = antenna, zones
        self._zones: BaseGeometry | None = None
        self.plane = plane
        self.odom: Pose | None = None
        """The `odom` frame on the plane, once the heading is known."""
        self._pairs: deque[tuple[complex, complex]] = deque(maxlen=40)
        self._fix = Fix(-math.inf, 0, 0, math.inf)
        self._antenna_was = np.zeros(2)
        self._heading_error = math.inf
        self._fault = "no position fix yet"

    @property
    def has_zones(self) -> bool:
        return self._zones_in_degrees is not None

    def forget_odometry(self) -> None:
        self._pairs.clear()
        self.odom, self._fault = None, "no position fix since odometry jumped"

    def add(self, now: float, fix: Fix, track: Track) -> None:
        pose = track.at(fix.stamp)
        if not (abs(fix.longitude) <= 180 and abs(fix.latitude) <= 90 and 0 < fix.deviation < math.inf):
            self._fault = "the receiver has no fix, or gives no covariance"
        elif fix.deviation > self._antenna.max_error:
            self._fault = f"the fix is good to {fix.deviation:.2f} m; antenna.max_error is {self._antenna.max_error:g}"
        elif pose is None or fix.stamp > now + CLOCK_TOLERANCE:
            self._fault = f"there is no odometry for the fix's stamp, {now - fix.stamp:+.2f} s ago"
        elif fix.stamp > self._fix.stamp or not self._pairs:
            self._fix = fix
            self._fault = self._fit(pose.carry(np.array([self._antenna.x, self._antenna.y])))

    def _fit(self, antenna: Floats) -> str:
        """Gives the reason if the position cannot be used."""
        fix = self._fix
        self.plane = self.plane or Plane(fix.longitude, fix.latitude)
        if self._zones is None and self._zones_in_degrees is not None:
            self._zones = shapely.transform(self._zones_in_degrees, self.plane.metres)
            shapely.prepare(self._zones)
        east, north, _ = self.plane.pose(Place(fix.longitude, fix.latitude, 0))
        pair = (complex(*antenna), complex(east, north))
        if not self._pairs or abs(pair[0] - self._pairs[-1][0]) > max(0.1, fix.deviation):
            self._pairs.append(pair)
        pairs = np.array([*self._pairs, pair])
        driven, fixed = (pairs - pairs.mean(axis=0)).T
        spread = float(np.std(driven))
        self._heading_error = _DRIFT + max(fix.deviation, 0.05) / max(spread, 1e-6)
        if self._heading_error > _MOST_HEADING_ERROR:
            self.odom = None
            return "the heading is not known yet; drive a few metres"
        yaw = cmath.phase(np.vdot(driven, fixed))
        origin = pair[1] - pair[0] * cmath.rect(1, yaw)
        self.odom, self._antenna_was = Pose(origin.real, origin.imag, yaw), antenna
        misfit = np.abs(fixed - driven * cmath.rect(1, yaw)).max()
        if misfit > _DEVIATIONS * 1.5 * fix.deviation + 0.1 + 2 * _DRIFT * spread:
            return f"the fixes and odometry disagree by {misfit:.2f} m; check antenna.x and antenna.y"
        if self._zones is not None and not shapely.dwithin(self._zones, shapely.Point(east, north), _FARTHEST_ZONE):
            return "every no-spray zone is over 20 km away; GeoJSON puts longitude before latitude"
        return ""

    def hold(self, now: float) -> Hold | None:
        if not self._fault and now - self._fix.stamp > self._antenna.timeout:
            return Hold(State.NO_FIX, f"no position fix in the last {self._antenna.timeout:g} s")
        return Hold(State.NO_FIX, self._fault) if self._fault else None

    def place(self, pose: Pose) -> Place | None:
        return self.plane.place(self.odom.then(pose)) if self.plane and self.odom else None

    def near_zone(self, points: Floats, reach: Floats) -> Bools:
        """Whether spray within `reach` of points in `odom` could touch a zone, given the doubt in the position."""
        if self._zones is None or self.odom is None:
            return np.full(len(points), self.has_zones)
        lever = np.linalg.norm(points - self._antenna_was, axis=1)
        doubt = _DEVIATIONS * self._fix.deviation + 2 * self._heading_error * lever
        clearance = reach + doubt + self._antenna.zone_buffer
        places = shapely.points(self.odom.carry(points))
        return np.asarray(shapely.dwithin(self._zones, places, clearance))  # type: ignore[call-overload]
