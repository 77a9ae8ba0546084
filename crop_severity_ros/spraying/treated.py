"""Remembers which ground has been sprayed, in bounded memory."""

import zlib
from collections import OrderedDict
from itertools import product

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.rig import Boom

_CELL, _TILE = 0.01, 512
_OPEN_TILES = 48
_TILE_OVERHEAD = 250
MOST_BYTES = 64 << 20
Key = tuple[int, int]


def swaths(boom: Boom, start: Pose, end: Pose) -> Floats:
    """Nozzles x 4 x 2: the corners of the ground that each nozzle passed over, left side first."""
    sides = boom.positions[:, None] + [[0, boom.spacing / 2], [0, -boom.spacing / 2]]
    before, after = start.carry(sides), end.carry(sides)
    return np.stack([before[:, 0], after[:, 0], after[:, 1], before[:, 1]], axis=1)


class TreatedGround:
    """Tiles in use are arrays and the others are compressed. Past `most_bytes` the longest unvisited are forgotten."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes = most_bytes
        self._open: OrderedDict[Key, Bytes] = OrderedDict()
        self._packed: OrderedDict[Key, bytes] = OrderedDict()
        self.packed_bytes = 0

    def _tile(self, key: Key) -> Bytes:
        if key in self._open:
            self._open.move_to_end(key)
            return self._open[key]
        tile = np.zeros((_TILE, _TILE), np.uint8)
        if packed := self._packed.pop(key, None):
            self.packed_bytes -= len(packed) + _TILE_OVERHEAD
            tile = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8)).reshape(tile.shape)
        self._open[key] = tile
        if len(self._open) > _OPEN_TILES:
            old_key, old = self._open.popitem(last=False)
            self._packed[old_key] = zlib.compress(np.packbits(old).tobytes(), 1)
            self.packed_bytes += len(self._packed[old_key]) + _TILE_OVERHEAD
            while self.packed_bytes > self._most_bytes:
                self.packed_bytes -= len(self._packed.popitem(last=False)[1]) + _TILE_OVERHEAD
        return tile

    def add(self, quadrilaterals: Floats) -> None:
        for corners in np.floor(quadrilaterals / _CELL).astype(np.int64):
            low, high = (corners.min(axis=0) // _TILE).tolist(), (corners.max(axis=0) // _TILE + 1).tolist()
            for key in product(range(low[0], high[0]), range(low[1], high[1])):
                cv2.fillPoly(self._tile(key), [(corners - np.array(key) * _TILE).astype(np.int32)], 1)

    def holds(self, points: Floats) -> Bools:
        """For N x 2 points."""
        tiles, cells = np.divmod(np.floor(points / _CELL).astype(np.int64), _TILE)
        found = np.zeros(len(points), bool)
        for x, y in set(zip(*tiles.T.tolist(), strict=True)):
            if (x, y) in self._open or (x, y) in self._packed:
                here = (tiles[:, 0] == x) & (tiles[:, 1] == y)
                found[here] = self._tile((x, y))[cells[here, 1], cells[here, 0]]
        return found
