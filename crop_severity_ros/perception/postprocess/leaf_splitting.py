"""Splits foliage into leaf instances, on cells of 4 x 4 network pixels."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats, Integers
from crop_severity_ros.grading.areas import compute_weighted_quantile
from crop_severity_ros.grading.segmentation import LESION
from crop_severity_ros.perception.postprocess.merging import find_roots

SEED_LEVELS = ((0.55, 3), (0.3, 2), (-1.0, 1))
"""A seed's minimum depth and cell count: for distinct leaves, uncertain leaves, and foliage with no depth maximum."""
MAX_MERGED_EDGE = 0.08
"""Adjacent instances are merged if the mean edge probability along their common border is below this."""
FRAGMENT_AREA_FRACTION = 0.02
"""An instance below this fraction of the typical leaf area is a fragment, and is merged into a neighbour."""
LESION_FRAGMENT_AREA_FRACTION = 0.3
"""The same for an instance that is mostly lesion, which is deleted if it has no neighbour."""
MIN_ISOLATED_LESION_CELLS = 50
"""An instance that is mostly lesion is a fragment below this cell count, even in a frame with no larger leaf."""
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)
_POINTER_JUMP_COUNT = 5
_MAX_CELL_COUNT = 1 << 24


def _find_seeds(depth: Floats, is_foliage: Bools) -> tuple[Integers, int]:
    """At each level, every component without a seed becomes one. Returns consecutive ids, and their count with 0."""
    seeds, id_count = np.zeros(depth.shape, np.int32), 1
    for min_depth, min_cell_count in SEED_LEVELS:
        label_count, labels = cv2.connectedComponents((is_foliage & (depth > min_depth)).view(np.uint8), connectivity=4)
        components, is_new = np.asarray(labels, np.int32), np.ones(label_count, bool)
        is_new[0] = is_new[components[seeds > 0]] = False
        if np.count_nonzero(is_new):
            is_new &= np.bincount(components.ravel()) >= min_cell_count
            seeds += (is_new * (np.cumsum(is_new) + id_count - 1)).astype(np.int32).take(components)
            id_count += int(np.count_nonzero(is_new))
    return seeds, id_count


def _assign_by_gradient_ascent(seeds: Integers, height: Floats) -> Integers:
    """Returns the seed that each cell reaches, or 0 where the ascent ends at a local maximum with no seed."""
    indices = np.arange(seeds.size).reshape(seeds.shape)
    # With the cell index in the low bits of the height, a dilation yields the highest neighbour's index.
    highest = cv2.dilate(np.rint(height * 10_000, dtype=np.float64) * _MAX_CELL_COUNT + indices, _NEIGHBOURHOOD)
    successors = np.where(seeds > 0, indices, highest.astype(np.int64) & _MAX_CELL_COUNT - 1).ravel()
    for _ in range(_POINTER_JUMP_COUNT):
        successors = successors.take(successors)
    return seeds.take(successors).reshape(seeds.shape)


def _run_watershed(seeds: Integers, relief: Bytes) -> Integers:
    """Pads the inputs, because OpenCV overwrites the outermost cells."""
    basins = cv2.watershed(
        cv2.copyMakeBorder(relief, 1, 1, 1, 1, cv2.BORDER_REPLICATE),
        cv2.copyMakeBorder(seeds, 1, 1, 1, 1, cv2.BORDER_CONSTANT),
    )
    return np.maximum(basins[1:-1, 1:-1], 0)


def _measure_borders(ids: Integers, edge: Floats, id_count: int) -> tuple[Integers, Integers, Floats]:
    """Returns the pairs of adjacent ids (N x 2), and the length and mean edge probability of each common border."""
    keys, strengths = [], []
    for before, after in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        low, high = np.minimum(ids[before], ids[after]), np.maximum(ids[before], ids[after])
        is_border = (low > 0) & (low != high)
        keys.append(low[is_border].astype(np.intp) * id_count + high[is_border])
        strengths.append(np.maximum(edge[before][is_border], edge[after][is_border]))
    pairs, pair_indices, lengths = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    mean_strengths = np.bincount(pair_indices, np.concatenate(strengths)) / lengths
    return np.column_stack(np.divmod(pairs, id_count)), lengths, mean_strengths


def _merge_fragments(ids: Integers, edge: Floats, is_lesion: Bools, id_count: int) -> Integers:
    """Returns the new id for each id: that of the leaf it is a part of, or 0 for an isolated lesion fragment."""
    pairs, border_lengths, strengths = _measure_borders(ids, edge, id_count)
    roots = find_roots(id_count, pairs[strengths < MAX_MERGED_EDGE].tolist())
    cell_counts, lesion_counts = (
        np.bincount(roots, np.bincount(cells, minlength=id_count), id_count) for cells in (ids.ravel(), ids[is_lesion])
    )
    cell_counts[0] = 0
    typical_count = compute_weighted_quantile(cell_counts, cell_counts, 0.5)
    is_lesion_fragment = 2 * lesion_counts > cell_counts
    is_lesion_fragment &= cell_counts < max(LESION_FRAGMENT_AREA_FRACTION * typical_count, MIN_ISOLATED_LESION_CELLS)
    is_fragment = is_lesion_fragment | (cell_counts < FRAGMENT_AREA_FRACTION * typical_count)

    # In order of ascending border length, so that a fragment's last assignment is its longest border.
    targets = np.where(is_lesion_fragment, 0, np.arange(id_count))
    for pair in roots[pairs[np.argsort(border_lengths, kind="stable")]].tolist():
        smaller, larger = sorted(pair, key=cell_counts.__getitem__)
        if is_fragment[smaller] and smaller != larger:
            targets[smaller] = larger
    new_ids: Integers = find_roots(id_count, enumerate(targets.tolist()))[roots]
    return new_ids


def split_leaves(tissue: Bytes, shape: Floats, certainty: Floats) -> tuple[Integers, Floats]:
    """Returns a leaf id for each pixel of the class mask `tissue`, and the confidence of each id."""
    edge, depth = shape
    packed_rows = tissue.view(np.uint32)  # Each element holds the four pixels of one row of a cell.
    is_foliage = (packed_rows[::4] | packed_rows[1::4] | packed_rows[2::4] | packed_rows[3::4]) > 0
    interior = depth * (1 - 0.5 * edge)
    seeds, id_count = _find_seeds(interior, is_foliage)
    seeds = _assign_by_gradient_ascent(seeds, (interior - 0.3 * edge + 1) * is_foliage) * is_foliage
    relief = cv2.merge(
        [cv2.convertScaleAbs(edge, alpha=200), cv2.convertScaleAbs(depth, alpha=100), is_foliage * np.uint8(255)]
    )
    ids = (_run_watershed(seeds, relief) * is_foliage).astype(np.uint16)
    for _ in range(2):  # Fills the watershed lines between basins.
        ids = np.where(ids > 0, ids, cv2.dilate(ids, _NEIGHBOURHOOD))
    ids *= is_foliage
    is_lesion = tissue[1::4, 1::4] == LESION
    ids = _merge_fragments(ids, edge, is_lesion, id_count).astype(np.uint16).take(ids)

    cell_ids = ids[is_foliage].astype(np.intp)
    cell_counts = np.bincount(cell_ids, minlength=id_count)
    confidence = np.bincount(cell_ids, certainty[is_foliage], id_count) / cell_counts.clip(1)
    return cv2.copyTo(cv2.resize(ids, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST), tissue), confidence
