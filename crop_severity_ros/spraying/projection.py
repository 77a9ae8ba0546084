"""Lays a frame's grid on the canopy, as a raster in the vehicle's frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.rig import CameraMount

RANGE = 2.5
"""Ground farther than this from under the lens is not used, m."""
_COEFFICIENTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,), "": (0,)}


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        numbers = [*self.focal, *self.centre, *self.distortion]
        if not np.isfinite(numbers).all() or min(self.width, self.height, *self.focal) <= 0:
            raise InputError("camera_info is not calibrated: its size and focal lengths must be above 0")
        if len(self.distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise InputError(
                f"camera_info has distortion model '{self.model}' with {len(self.distortion)} coefficients; "
                "known are plumb_bob (5), rational_polynomial (8) and equidistant (4)"
            )

    @property
    def _matrix(self) -> Floats:
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1.0]])

    def pixels(self, rays: Floats) -> Floats:
        """Where rays (N x 3, in the optical frame) meet the picture, from 0 to 1 across it."""
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        found = project(rays[:, None], np.zeros(3), np.zeros(3), self._matrix, np.array(self.distortion or [0.0] * 4))
        shares: Floats = (found[0].reshape(-1, 2) + 0.5) / (self.width, self.height)
        return shares


def _optical_axes(mount: CameraMount) -> Floats:
    """Columns: the picture's right, its down and the line of sight, in the vehicle's frame."""
    roll, pitch, yaw = (cv2.Rodrigues(turn)[0] for turn in np.diag([mount.roll, mount.pitch, mount.yaw]))
    axes: Floats = yaw @ pitch @ roll @ np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    return axes


def _compute_pixel_size(pixel_coordinates: Floats, cell: float) -> Floats:
    """Returns `cell` over the smaller singular value of the Jacobian of `pixel_coordinates` (rows x columns x 2)."""

    def differentiate(axis: int) -> Floats:
        forward = np.diff(pixel_coordinates, axis=axis, append=np.nan)
        return np.where(np.isnan(forward), np.diff(pixel_coordinates, axis=axis, prepend=np.nan), forward)

    (a, b), (c, d) = (differentiate(axis).transpose(2, 0, 1) for axis in (0, 1))
    pixels_per_cell = np.abs(np.hypot(a + d, b - c) - np.hypot(a - d, b + c)) / 2
    pixel_size: Floats = cell / np.maximum(pixels_per_cell, 1e-6)
    return pixel_size


class Projection:
    """The raster's rows run to the left and its columns forward."""

    def __init__(self, lens: Lens, mount: CameraMount, canopy_height: float, cell: float) -> None:
        self._lens, self._mount, self._drop = lens, mount, mount.z - canopy_height
        coarse = np.arange(-RANGE, RANGE, 0.04)
        rows, columns = np.nonzero(np.isfinite(self._seen_at(coarse, coarse)[..., 0]))
        if not rows.size:
            raise InputError(f"it sees no ground within {RANGE} m; check its pitch, z and region")
        ahead, left = (np.arange(coarse[i.min()] - 0.04, coarse[i.max()] + 0.04, cell) for i in (columns, rows))
        shares = self._seen_at(ahead, left)
        self.seen = np.isfinite(shares[..., 0])
        self._shares = np.nan_to_num(shares).astype(np.float32).transpose(2, 0, 1).copy()
        self.pixel_size = _compute_pixel_size(shares * (lens.width, lens.height), cell)
        """For each cell, the length of a pixel on the canopy in its coarsest direction, m. NaN out of view."""
        self._lookup: dict[tuple[int, ...], Floats] = {}
        self.to_vehicle = np.array([[cell, 0, mount.x + ahead[0]], [0, cell, mount.y + left[0]], [0, 0, 1]])
        hull = cv2.convexHull(np.argwhere(self.seen)[:, ::-1].astype(np.int32))
        self.outline: Floats = cv2.approxPolyDP(hull, 1.0, True).reshape(-1, 2) * cell + self.to_vehicle[:2, 2]

    def _seen_at(self, ahead: Floats, left: Floats) -> Floats:
        """For ground so far from under the lens, its place in the picture; NaN if it is out of view."""
        x, y = np.meshgrid(ahead, left)
        rays = np.dstack([x, y, np.full_like(x, -self._drop)]).reshape(-1, 3) @ _optical_axes(self._mount)
        shares = self._lens.pixels(rays)
        # Far outside the view, a distortion polynomial turns round and comes back into the picture.
        fan = np.linspace(0, 6, 600)
        axis = self._lens.pixels(np.column_stack([fan, 0 * fan, 1 + 0 * fan]))[:, 0]
        widest = fan[np.argmin(np.append(np.diff(axis), 0) > 0)]
        in_view = np.hypot(rays[:, 0], rays[:, 1]) < widest * rays[:, 2]
        in_view &= ((shares >= self._mount.region[:2]) & (shares < self._mount.region[2:])).all(axis=1)
        shares[~in_view | (np.hypot(x, y).ravel() > RANGE)] = np.nan
        return shares.reshape(*x.shape, 2)

    def lay(self, plane: Bytes, interpolation: int) -> Bytes:
        """One of the grid's planes as a raster, 0 where the camera does not see."""
        if plane.shape not in self._lookup:
            self._lookup = {plane.shape: self._shares * np.array(plane.shape[::-1], np.float32)[:, None, None] - 0.5}
        columns, rows = self._lookup[plane.shape]
        laid = cv2.remap(plane, columns, rows, interpolation, borderMode=cv2.BORDER_REPLICATE)
        return cv2.copyTo(laid, self.seen.view(np.uint8))
