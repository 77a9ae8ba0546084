"""Defects that make a whole frame unusable."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.grading.grades import Status
from crop_severity_ros.perception.quality.cells import CellStatistics

MIN_BRIGHTNESS = 24
"""The level, of 255, that the brightest hundredth of the frame must reach."""
CLIPPED_LEVEL = 250
MAX_CLIPPED_FRACTION = 0.6
"""Of the foliage, or of the frame if it has none."""
MIN_DETAIL = 3.5
MIN_SHARPNESS = 0.355
MIN_CLOSE_UP_SHARPNESS = 0.3
_MIN_CLOSE_UP_LENGTH = 200
"""In network pixels. The lesions of so long a leaf span more pixels, and its surface may be smooth."""
MIN_MOTION_SHARPNESS = 0.48
_MOTION_ANISOTROPY = 1.8
"""MIN_MOTION_SHARPNESS applies if another direction is sharper by this factor."""
SHARPNESS_QUANTILE = 0.85
"""Of the foliage cells. High enough for a shallow depth of field, too low for a burnt-in timestamp."""
_CAPTION_HEIGHT_FRACTION = 0.12
"""Cameras draw captions this near the top or bottom, so the blur check skips those rows if it can."""
MAX_BLACK_LEVEL = 95
"""Mist raises the darkest channel of the darkest pixels."""
_MAX_GREY_CHROMA = 3
_MIN_GREY_BRIGHTNESS = 100
"""A darker frame without chroma may be black mulch."""
_MIN_MAGENTA_FRACTION = 0.2
_MAX_GREEN_RATIO = 0.88
"""A pixel is green if the mean of its blue and red is below this fraction of its green."""
_MIN_WHITE_GREEN_RATIO = 0.92
"""Under white light, the green channel's white level reaches this fraction of the lower of the other two."""
_MAX_CHROMA_DIFFERENCE = 50
"""Between adjacent pixels, averaged over a row. Random bytes give about 120."""
_MIN_UNRELATED_ROW_DIFFERENCE = 30
_MIN_OFFSET_ROW_DIFFERENCE = 10
_MAX_ROW_TO_COLUMN_RATIO = 2.2
_MIN_FOLIAGE_FRACTION = 0.002
_MIN_FOLIAGE_CELLS = 8
_MIN_FOLIAGE_CELL_FRACTION = 0.05
_MIN_TEXTURED_CELL_FRACTION = 0.15
_MIN_TEXTURE_DETAIL = 10
_SAMPLED_ROW_COUNT = 16


def _get_quantile(values: Floats, quantile: float) -> Floats:
    """Along the last axis. Several times faster than np.quantile on small arrays."""
    index = int(quantile * (values.shape[-1] - 1))
    return np.partition(values, index)[..., index]


def _measure_differences(bgr: Bytes) -> Floats:
    """Returns mean absolute differences: (next column, next row, eighth row) x (green, chroma) x sampled rows."""
    rows = np.linspace(0, len(bgr) - 9, _SAMPLED_ROW_COUNT).astype(int)
    step = max(bgr.shape[1] // 64, 1)
    samples = np.stack(
        [bgr[rows, :-1:step], bgr[rows, 1::step], bgr[rows + 1, :-1:step], bgr[rows + 8, :-1:step]], dtype=np.int16
    )
    signals = np.stack([samples[..., 1], samples[..., 1] - samples[..., 0]])
    differences: Floats = np.abs(signals[:, 1:] - signals[:, :1]).mean(axis=3).swapaxes(0, 1)
    return differences


def _is_magenta(blue: Bytes, green: Bytes, red: Bytes, is_foliage: Bools) -> bool:
    """Infrared leakage and grow lights make foliage magenta. A green leaf on a magenta background is no defect."""
    magenta_excess = np.minimum(blue, red).astype(np.int16) - green
    if is_foliage.mean() >= _MIN_FOLIAGE_FRACTION:
        if _get_quantile(magenta_excess[is_foliage], 0.5) >= 0:
            return True
        is_green = blue[is_foliage].astype(np.int16) + red[is_foliage] < 2 * _MAX_GREEN_RATIO * green[is_foliage]
        if is_green.mean() > 0.5:
            return False
    has_green = np.mean(green > np.maximum(blue, red).astype(np.int16) + _MAX_GREY_CHROMA) >= _MIN_FOLIAGE_FRACTION
    if not has_green and np.mean(magenta_excess > _MAX_GREY_CHROMA) > _MIN_MAGENTA_FRACTION:
        return True
    white_blue, white_green, white_red = _get_quantile(np.stack([blue, green, red]), 0.98)
    return bool(white_green < _MIN_WHITE_GREEN_RATIO * min(white_blue, white_red))


def _are_cells_blurred(cells: CellStatistics, selection: Bools, min_sharpness: float) -> bool:
    margin = round(_CAPTION_HEIGHT_FRACTION * len(selection))
    inner_selection = selection.copy()
    inner_selection[:margin] = inner_selection[len(selection) - margin :] = False
    if 2 * np.count_nonzero(inner_selection) > np.count_nonzero(selection):
        selection = inner_selection
    sharpness = _get_quantile(cells.sharpness[:, selection], SHARPNESS_QUANTILE)
    is_motion = sharpness.max() > _MOTION_ANISOTROPY * sharpness.min()
    return bool(sharpness.min() < (MIN_MOTION_SHARPNESS if is_motion else min_sharpness))


def _is_blurred(cells: CellStatistics, foliage_cells: Bools, leaf_length: float) -> bool:
    """Judges the foliage. If there is little, which blur itself can cause, judges the cells that have texture."""
    textured_cells = cells.detail > _MIN_TEXTURE_DETAIL
    if foliage_cells.mean() < _MIN_FOLIAGE_CELL_FRACTION and textured_cells.mean() >= _MIN_TEXTURED_CELL_FRACTION:
        return _are_cells_blurred(cells, textured_cells, MIN_SHARPNESS)
    min_sharpness = MIN_CLOSE_UP_SHARPNESS if leaf_length >= _MIN_CLOSE_UP_LENGTH else MIN_SHARPNESS
    return int(foliage_cells.sum()) >= _MIN_FOLIAGE_CELLS and _are_cells_blurred(cells, foliage_cells, min_sharpness)


def find_frame_defect(
    bgr: Bytes, thumbnail: Bytes, is_foliage: Bools, cells: CellStatistics, foliage_cells: Bools, leaf_length: float
) -> Status | None:
    """`thumbnail` is a reduced copy of `bgr`, and `is_foliage` has its size. `leaf_length` is in network pixels."""
    blue, green, red = (channel.ravel() for channel in cv2.split(thumbnail))
    is_foliage = is_foliage.ravel()
    darkest, brightest = np.minimum(np.minimum(blue, green), red), np.maximum(np.maximum(blue, green), red)
    white_level = int(_get_quantile(green, 0.99))
    if white_level < MIN_BRIGHTNESS and np.count_nonzero(green[is_foliage] >= MIN_BRIGHTNESS) <= is_foliage.sum() / 2:
        return Status.TOO_DARK
    has_foliage = is_foliage.any()
    if np.mean((green[is_foliage] if has_foliage else green) >= CLIPPED_LEVEL) > MAX_CLIPPED_FRACTION:
        return Status.GLARE

    differences = _measure_differences(bgr)
    column_differences, row_differences, distant_differences = differences.mean(axis=2)
    are_rows_unrelated = row_differences[0] > max(_MIN_UNRELATED_ROW_DIFFERENCE, 0.9 * distant_differences[0])
    if are_rows_unrelated or differences[0, 1].max() > _MAX_CHROMA_DIFFERENCE:
        return Status.CORRUPTED
    if _get_quantile(cells.detail.ravel(), 0.999) < MIN_DETAIL + cells.noise:
        return Status.FEATURELESS
    if white_level >= _MIN_GREY_BRIGHTNESS and (brightest - darkest).max() <= _MAX_GREY_CHROMA:
        return Status.MONOCHROME
    black_level = _get_quantile(darkest, 0.005)
    if has_foliage:
        black_level = min(black_level, _get_quantile(darkest[is_foliage], 0.05))
    if black_level > MAX_BLACK_LEVEL:
        return Status.HAZY
    if _is_blurred(cells, foliage_cells, leaf_length):
        return Status.BLURRED
    # A wrong stride offsets the rows. This follows the blur check, since horizontal motion has the same effect.
    if (row_differences > np.maximum(_MIN_OFFSET_ROW_DIFFERENCE, _MAX_ROW_TO_COLUMN_RATIO * column_differences)).any():
        return Status.CORRUPTED
    return Status.COLOUR_CAST if _is_magenta(blue, green, red, is_foliage) else None
