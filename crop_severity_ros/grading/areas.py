"""Counts each leaf's pixels, exactly as they are in the full-size mask, without creating that mask."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Floats, Integers


class LeafMaps(Protocol):
    """The fields of `Segmentation` that `measure_areas` reads."""

    @property
    def leaf_ids(self) -> Integers: ...
    @property
    def lesion(self) -> Bools: ...
    @property
    def confidence(self) -> Floats: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Areas:
    """Each array is indexed by leaf id, and in frame pixels."""

    leaf_pixels: Integers
    lesion_pixels: Integers
    lesion_count: Integers
    corners: Integers
    """Left, top, right, bottom; the last two are exclusive."""

    @property
    def lengths(self) -> Integers:
        """The longer side of each bounding box; 0 for an unused id."""
        lengths: Integers = (self.corners[:, 2:] - self.corners[:, :2]).max(axis=1) * (self.leaf_pixels > 0)
        return lengths

    def compute_length_quantile(self, quantile: float) -> float:
        """Weighted by leaf area, so that fragments have little influence. Returns 0 if there is no leaf."""
        return compute_weighted_quantile(self.lengths, self.leaf_pixels, quantile)


def compute_weighted_quantile(values: Floats, weights: Floats, quantile: float) -> float:
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative_weights, quantile * cumulative_weights[-1])]])


@lru_cache(maxsize=64)
def compute_cell_borders(cell_count: int, pixel_count: int) -> Integers:
    """Returns the frame pixel at which each of `cell_count` map pixels starts, followed by `pixel_count`."""
    return (np.arange(cell_count + 1) * pixel_count + cell_count // 2) // cell_count


def measure_areas(maps: LeafMaps) -> Areas:
    """Operates on the run-length encoding of the rows, so the cost barely depends on the leaf count."""
    row_count, column_count = maps.leaf_ids.shape
    ids, lesion, id_count = maps.leaf_ids.ravel(), maps.lesion.ravel(), len(maps.confidence)
    is_run_start = np.empty(ids.size + 1, bool)
    np.bitwise_or(ids[1:] != ids[:-1], lesion[1:] != lesion[:-1], out=is_run_start[1:-1])
    is_run_start[::column_count] = True
    starts = is_run_start.nonzero()[0]
    is_leaf = ids[starts[:-1]] > 0
    starts, run_lengths = starts[:-1][is_leaf], (starts[1:] - starts[:-1])[is_leaf]
    row, column = np.divmod(starts, column_count)
    xs, ys = compute_cell_borders(column_count, maps.width), compute_cell_borders(row_count, maps.height)
    left, right, top, bottom = xs[column], xs[column + run_lengths], ys[row], ys[row + 1]
    run_pixels = (right - left) * (bottom - top)
    # In a frame smaller than the maps, some runs cover no pixel.
    run_ids = ids[starts].astype(np.intp) * (run_pixels > 0)
    is_lesion = lesion[starts]

    corners = np.zeros((4, id_count), np.intp)
    corners[:2] = max(maps.width, maps.height)
    np.minimum.at(corners[0], run_ids, left)
    np.minimum.at(corners[1], run_ids, top)
    np.maximum.at(corners[2], run_ids, right)
    np.maximum.at(corners[3], run_ids, bottom)

    lesion_count = np.zeros(id_count, np.intp)
    if np.count_nonzero(is_lesion):
        components = cv2.connectedComponents(maps.lesion.view(np.uint8))[1].ravel()[starts[is_lesion]]
        pairs = set((components.astype(np.intp) * id_count + run_ids[is_lesion]).tolist())
        lesion_count = np.bincount(np.fromiter(pairs, np.intp) % id_count, minlength=id_count)
    return Areas(
        np.bincount(run_ids, run_pixels, id_count).astype(np.int64),
        np.bincount(run_ids, run_pixels * is_lesion, id_count).astype(np.int64),
        lesion_count,
        corners.T,
    )
