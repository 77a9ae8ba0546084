"""Image statistics on a grid of cells of 16 x 16 network pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes, Floats

CELL_SIZE = 16
_DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))
_DIRECTION_GAINS = np.array([1, 1, 1.35, 1.35], np.float32)[:, None, None]
"""A diagonal step is longer, which raises the sharpness of an isotropic image by this factor."""
_SLOPE_FLOOR = 30
_SLOPE_FLOOR_PER_NOISE_VARIANCE = 20
"""Added to a cell's squared slope, so that neither quantisation nor noise gives a high sharpness."""
_CLIPPING_MARGIN = 15
_MAX_NOISE_VARIANCE_RATIO = 4
"""Between the sensor noise of a typical cell and that of the smoothest cells, which shot noise makes differ."""
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


@dataclass(frozen=True, eq=False)
class CellStatistics:
    sharpness: Floats
    """Directions x rows x columns: RMS curvature over RMS slope, which does not depend on contrast."""
    detail: Floats
    """Rows x columns: RMS slope in grey levels, above the noise."""
    noise: float
    """The standard deviation of the sensor's noise at half resolution, in grey levels."""


def _average_cells(values: Floats, grid_size: tuple[int, int]) -> Floats:
    return cv2.resize(values, grid_size, interpolation=cv2.INTER_AREA)


def _estimate_noise_variances(green: Bytes, grid_size: tuple[int, int]) -> Floats:
    """Immerkaer's estimator, for each cell."""
    response = cv2.sepFilter2D(green, cv2.CV_16S, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)[::2, ::2]
    return _average_cells(np.square(response, dtype=np.float32), grid_size) / 36


def _estimate_sensor_variance(cell_variances: Floats, green: Bytes) -> float:
    """Sensor noise is in every cell that is not clipped, whereas a grainy surface leaves some cells smoother."""
    levels = _average_cells(green, cell_variances.shape[::-1])
    is_unclipped = (levels > _CLIPPING_MARGIN) & (levels < 255 - _CLIPPING_MARGIN) & (cell_variances > 0)
    ranked = np.sort(cell_variances[is_unclipped if is_unclipped.any() else cell_variances > 0])
    if not len(ranked):
        return 0.0
    return float(min(ranked[len(ranked) // 3], _MAX_NOISE_VARIANCE_RATIO * ranked[len(ranked) // 50]))


def compute_cell_statistics(green: Bytes) -> CellStatistics:
    """The sides of `green` are multiples of CELL_SIZE. Derivatives are taken at half resolution, to reduce noise."""
    grid_size = (green.shape[1] // CELL_SIZE, green.shape[0] // CELL_SIZE)
    halved = cv2.resize(green, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Halving divides the noise variance by about 3.
    noise_variance = _estimate_sensor_variance(_estimate_noise_variances(green, grid_size), halved) / 3
    height, width = halved.shape
    padded = cv2.copyMakeBorder(halved, 1, 1, 1, 1, cv2.BORDER_REPLICATE).astype(np.float32)
    # Every second row is enough, and halves the cost.
    doubled_centre = 2 * padded[1:-1:2, 1:-1]
    derivatives = np.empty((2, len(_DIRECTIONS), height // 2, width), np.float32)
    for index, (dx, dy) in enumerate(_DIRECTIONS):
        before = padded[1 - dy : 1 - dy + height : 2, 1 - dx : 1 - dx + width]
        after = padded[1 + dy : 1 + dy + height : 2, 1 + dx : 1 + dx + width]
        np.subtract(after, before, out=derivatives[0, index])
        np.subtract(after + before, doubled_centre, out=derivatives[1, index])
    stacked = np.square(derivatives, out=derivatives).reshape(-1, width)
    energies = _average_cells(stacked, (grid_size[0], 2 * len(_DIRECTIONS) * grid_size[1]))
    slopes, curvatures = energies.reshape(2, len(_DIRECTIONS), *grid_size[::-1])
    slopes, curvatures = (slopes - 2 * noise_variance).clip(0), (curvatures - 6 * noise_variance).clip(0)
    slope_floor = _SLOPE_FLOOR + _SLOPE_FLOOR_PER_NOISE_VARIANCE * noise_variance
    detail = (slopes.mean(axis=0) - 2 * noise_variance).clip(0)
    sharpness = np.sqrt(curvatures / (slopes + slope_floor)) / _DIRECTION_GAINS
    return CellStatistics(sharpness, np.sqrt(detail), noise_variance**0.5)
