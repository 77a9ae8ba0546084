"""Merges label ids."""

from collections.abc import Iterable

import numpy as np

from crop_severity_ros.arrays import Integers


def find_roots(id_count: int, pairs: Iterable[tuple[int, int]]) -> Integers:
    """Union-find. Returns, for each id, the smallest id that `pairs` connect it to."""
    parents = list(range(id_count))

    def find_root(label: int) -> int:
        while parents[label] != label:
            parents[label] = parents[parents[label]]
            label = parents[label]
        return label

    for pair in pairs:
        root, child = sorted(map(find_root, pair))
        parents[child] = root
    return np.array([find_root(label) for label in range(id_count)])
