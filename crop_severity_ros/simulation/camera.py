"""A pinhole camera that looks straight down at a field."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.simulation.field import PIXEL_SIZE, Field

_NOISE_DEVIATION = 2.0
_NOISE_OFFSET = 128
_NOISE_VARIANT_COUNT = 61
_MEAN_GAIN, _GAIN_AMPLITUDE, _GAIN_WAVELENGTH = 0.95, 0.2, 5.0


@dataclass(frozen=True)
class Camera:
    """Lengths are in metres. A pose is the vehicle's x, y and yaw."""

    x: float = 0.8
    """Ahead of the vehicle's origin."""
    canopy_distance: float = 0.9
    pixel_size: float = PIXEL_SIZE
    """On the canopy."""
    width: int = 1920
    height: int = 1080

    @property
    def swath(self) -> float:
        return self.width * self.pixel_size

    @property
    def focal_length(self) -> float:
        """In pixels."""
        return self.canopy_distance / self.pixel_size

    @property
    def principal_point(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    @cached_property
    def _noise(self) -> Bytes:
        """Each frame takes a window of this at another row offset."""
        shape = (self.height + _NOISE_VARIANT_COUNT, self.width, 3)
        noise = _NOISE_DEVIATION * np.random.default_rng(0).standard_normal(shape, np.float32)
        return np.rint(noise + _NOISE_OFFSET).astype(np.uint8)

    def _sample_plane(self, field: Field, plane: Bytes, pose: Floats, interpolation: int) -> Bytes:
        """Returns the part of `plane` that is in view. The result may share memory with `plane`."""
        x, y, yaw = pose
        column, row = field.convert_to_pixels(x + self.x * np.cos(yaw), y + self.x * np.sin(yaw))
        axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) * self.pixel_size / field.pixel_size
        origin = np.array([column, row]) - axes @ self.principal_point
        is_crop = yaw == 0 and y == 0 and self.pixel_size == field.pixel_size and plane.shape[1] == self.width
        # OpenCV warps images of up to 32767 pixels a side, so it gets only the rows in view.
        row_count = self.height if is_crop else 2 * int(np.abs(axes[1]) @ self.principal_point) + 6
        first_row = round(float(row) - (row_count - 1) / 2)
        rows = plane[first_row % len(plane) :][:row_count]
        if len(rows) < row_count:
            rows = plane.take(np.arange(first_row, first_row + row_count), axis=0, mode="wrap")
        if is_crop:
            return rows
        transform, flags = np.column_stack([axes, origin - (0, first_row)]), interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(rows, transform, (self.width, self.height), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def render_image(self, field: Field, pose: Floats, output: Bytes | None = None) -> Bytes:
        """Returns a frame with sensor noise and a gain that varies along the bed, written into `output` if given."""
        scene = self._sample_plane(field, field.bgr, pose, cv2.INTER_LINEAR)
        gain = _MEAN_GAIN + _GAIN_AMPLITUDE * float(np.sin(2 * np.pi * pose[0] / _GAIN_WAVELENGTH))
        noise = self._noise[int(pose[0] * 1e6) % _NOISE_VARIANT_COUNT :][: self.height]
        return cv2.addWeighted(scene, gain, noise, 1, -_NOISE_OFFSET, dst=output)

    def render_ground_truth(self, field: Field, pose: Floats) -> Segmentation:
        """Returns the segmentation that a perfect model would give."""
        labels = self._sample_plane(field, field.labels, pose, cv2.INTER_NEAREST)
        leaf_ids = labels >> 1
        return Segmentation(leaf_ids, (labels & 1) > 0, np.ones(int(leaf_ids.max()) + 1), self.width, self.height)
