import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crop_severity_ros.grading.segmentation import HEALTHY, LESION
from crop_severity_ros.perception.postprocess.leaf_splitting import split_leaves


def split_cells(classes, edge, depth):
    class_mask = np.kron(classes, np.ones((4, 4))).astype(np.uint8)
    ids, _ = split_leaves(class_mask, np.stack([edge, depth]).astype(np.float32), np.ones(classes.shape))
    return ids[::4, ::4]


@pytest.fixture
def maps():
    """The classes, edge and depth of one region of 40 x 40 cells with two depth maxima."""
    classes, edge, depth = np.zeros((3, 60, 60))
    classes[10:50, 10:50] = HEALTHY
    depth[25:35, 15:25] = depth[25:35, 35:45] = 1
    return classes, edge, depth


@pytest.mark.parametrize(("edge_probability", "leaf_count"), [(0, 1), (0.8, 2)])
def test_only_a_predicted_edge_splits_a_leaf(maps, edge_probability, leaf_count):
    maps[1][:, 29:31] = edge_probability
    assert len(np.unique(split_cells(*maps))) - 1 == leaf_count


def test_a_lesion_fragment_joins_its_neighbour_and_an_isolated_one_is_deleted(maps):
    classes, edge, depth = maps
    classes[50:58, 20:28] = classes[1:7, 1:7] = LESION
    edge[49:51], depth[53:56, 22:26] = 1, 1
    ids = split_cells(*maps)
    assert ids[54, 24] == ids[30, 20] > 0
    assert not ids[1:7, 1:7].any()


def test_a_whole_necrotic_leaf_is_kept(maps):
    maps[0][10:50, 10:50] = LESION
    assert split_cells(*maps)[10:50, 10:50].all()


@given(st.integers(0, 10**6))
def test_ids_lie_on_foliage_and_index_the_confidences(seed):
    random = np.random.default_rng(seed)
    class_mask = np.kron(random.integers(0, 3, (8, 8)), np.ones((8, 8))).astype(np.uint8)
    ids, confidence = split_leaves(class_mask, random.random((2, 16, 16), np.float32), random.random((16, 16)))
    assert not ids[class_mask == 0].any()
    assert ((confidence[ids] >= 0) & (confidence[ids] <= 1)).all()
