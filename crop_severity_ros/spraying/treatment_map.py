"""What the cameras have agreed on, in a window of the `odom` frame that moves with the boom."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.resolution import MIN_SUFFICIENT_RANK, RANK_MARGIN

UNSEEN, BARE, FIRST_GRADE = range(3)
"""A cell's level. A leaf of grade g is at FIRST_GRADE + g."""
_SLACK = 0.5
_MOST_CELLS_ACROSS = 1600
_FEWEST_VOTES = 2
_MOST_VOTES = 60


def cell_size(reach: float) -> float:
    """1 cm, or more on a rig so wide that the window would grow past its limit."""
    return max(0.01, 2 * (reach + _SLACK) / _MOST_CELLS_ACROSS)


def find_actionable_levels(policy: Policy) -> Bools:
    """Returns, indexed by level, whether the policy sprays or flags it. Any other level but UNSEEN is clean."""
    return np.array([False] * FIRST_GRADE + [response.action != "nothing" for response in policy.responses])


class TreatmentMap:
    """A cell's level is the highest that at least two frames, and at least half of those that saw it, reached.

    Only frames of about the finest resolution that the cell was seen at vote. If that resolution cannot show a lesion,
    a clean level becomes UNSEEN.
    """

    def __init__(self, reach: float, policy: Policy) -> None:
        self._is_actionable = find_actionable_levels(policy)
        self.cell = cell_size(reach)
        side = int(2 * (reach + _SLACK) / self.cell)
        self._thresholds = np.arange(BARE, len(self._is_actionable), dtype=np.uint8)[:, None, None]
        self._votes = np.zeros((len(self._thresholds), side, side), np.uint8)
        self._levels = np.zeros((side, side), np.uint8)
        self._ranks = np.zeros((side, side), np.uint8)
        """The resolution rank of each cell's first vote."""
        self._corner = np.zeros(2, np.int64)

    def clear(self) -> None:
        self._votes[:] = self._levels[:] = self._ranks[:] = 0

    def follow(self, centre: Pose) -> None:
        """Moves the window when `centre` has left its middle. What falls out is forgotten."""
        side = len(self._levels)
        shift = np.array([round(centre.x / self.cell), round(centre.y / self.cell)]) - side // 2 - self._corner
        if np.abs(shift).max() * self.cell < _SLACK:
            return
        self._corner += shift
        x, y = np.clip(shift, -side, side).tolist()
        source = np.s_[..., max(y, 0) : side + min(y, 0), max(x, 0) : side + min(x, 0)]
        target = np.s_[..., max(-y, 0) : side + min(-y, 0), max(-x, 0) : side + min(-x, 0)]

        def translate(cells: Bytes) -> Bytes:
            translated = np.zeros_like(cells)
            translated[target] = cells[source]
            return translated

        self._votes, self._levels, self._ranks = map(translate, (self._votes, self._levels, self._ranks))

    def _to_cells(self, to_odom: Floats) -> Floats:
        to_cells = to_odom[:2] / self.cell
        to_cells[:, 2] -= self._corner
        return to_cells

    def fuse(self, raster: Bytes, resolution_ranks: Bytes, to_odom: Floats) -> None:
        """Adds one frame's levels, seen at `resolution_ranks`. `to_odom` takes a raster's column and row to metres."""
        to_cells = self._to_cells(to_odom)
        rows, columns = raster.shape
        corners = to_cells @ [[0, columns, 0, columns], [0, 0, rows, rows], [1, 1, 1, 1]]
        left, top = np.maximum(corners.min(axis=1), 0).astype(int)
        right, bottom = np.minimum(corners.max(axis=1) + 1, len(self._levels)).astype(int)
        if right <= left or bottom <= top:
            return
        to_cells[:, 2] -= (left, top)
        frame_levels, frame_ranks = (
            cv2.warpAffine(plane, to_cells, (right - left, bottom - top), flags=cv2.INTER_NEAREST)
            for plane in (raster, resolution_ranks)
        )
        window = np.s_[..., top:bottom, left:right]
        votes, levels, ranks = self._votes[window], self._levels[window], self._ranks[window]
        is_finer = (frame_levels != UNSEEN) & (frame_ranks >= ranks + RANK_MARGIN)
        votes *= ~is_finer
        np.copyto(ranks, frame_ranks, where=is_finer)
        votes += frame_levels * (frame_ranks + RANK_MARGIN > ranks) >= self._thresholds
        if votes[0].max() > _MOST_VOTES:  # While the vehicle stands, old frames fade.
            votes >>= votes[0] > _MOST_VOTES
        needed = np.maximum((votes[0] + 1) >> 1, _FEWEST_VOTES)
        voted_levels = (votes >= needed).sum(axis=0, dtype=np.uint8)
        voted_levels *= (ranks >= MIN_SUFFICIENT_RANK) | self._is_actionable.take(voted_levels)
        # The level from coarser frames stays until enough finer frames have voted.
        np.copyto(levels, voted_levels, where=votes[0] >= _FEWEST_VOTES)

    def read(self, to_odom: Floats, columns: int, rows: int) -> Bytes:
        """The levels under a raster."""
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._levels, self._to_cells(to_odom), (columns, rows), flags=flags)
