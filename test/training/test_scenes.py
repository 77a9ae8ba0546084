from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crop_severity_ros.datasets.sample import (
    INSTANCE_CHANNEL,
    LEAF_CHANNEL,
    LESION_CHANNEL,
    PROBABILITY_SCALE,
    UNKNOWN,
    Sample,
    is_positive,
)
from crop_severity_ros.synthesis import surface_effects
from crop_severity_ros.training.config import SceneConfig, SceneType, Source
from crop_severity_ros.training.data.lesion_pasting import extract_lesions, paste_lesions
from crop_severity_ros.training.data.scenes import SceneSampler
from crop_severity_ros.training.data.targets import compute_shape_targets

GREEN, BROWN = (40, 150, 60), (30, 60, 120)
SEEDS = st.integers(0, 2**32)


def create_two_leaves(with_lesion=False):
    bgr, labels = np.full((96, 96, 3), 200, np.uint8), np.zeros((96, 96, 3), np.uint8)
    for instance_id, rows in enumerate((slice(4, 48), slice(48, 92)), 1):
        bgr[rows, 8:88], labels[rows, 8:88] = GREEN, (PROBABILITY_SCALE, 0, instance_id)
    if with_lesion:
        bgr[10:40, 20:60], labels[10:40, 20:60, LESION_CHANNEL] = BROWN, PROBABILITY_SCALE
    return Sample("leaves", bgr, labels)


@settings(max_examples=40)
@given(SEEDS)
def test_a_pasted_lesion_stays_on_one_leaf_and_is_labelled_where_it_is_visible(seed):
    scene, original = create_two_leaves(), create_two_leaves()
    paste_lesions(np.random.default_rng(seed), scene, extract_lesions(create_two_leaves(with_lesion=True)), 80)
    lesion, change = scene.labels[..., LESION_CHANNEL] > 0, np.abs(scene.bgr.astype(int) - original.bgr).max(2)
    assert len(np.unique(scene.labels[change > 0, INSTANCE_CHANNEL])) <= 1
    assert not change[original.labels[..., LEAF_CHANNEL] == 0].any()
    assert lesion[change > 50].all() and change[lesion].all()


def test_a_loose_outline_around_green_tissue_is_not_extracted():
    sample = create_two_leaves(with_lesion=True)
    assert len(extract_lesions(sample)) == 1
    sample.bgr[10:40, 20:45] = GREEN
    assert not extract_lesions(sample)


@pytest.mark.parametrize("paint", [surface_effects.paint_chlorosis, surface_effects.paint_powdery_mildew])
@settings(max_examples=20)
@given(SEEDS)
def test_a_diffuse_symptom_changes_only_the_leaf_and_mostly_its_mask(paint, seed):
    scene, original = create_two_leaves(), create_two_leaves()
    leaf = scene.labels[..., INSTANCE_CHANNEL] == 1
    lesion = paint(np.random.default_rng(seed), scene.bgr, leaf, 80)
    change = np.abs(scene.bgr.astype(int) - original.bgr).max(2)
    assert not change[~leaf].any() and not lesion[~leaf].any()
    assert change[lesion].mean() > 2 * change[leaf & ~lesion].mean()


@pytest.mark.parametrize("scene_type", get_args(SceneType))
@settings(max_examples=10)
@given(SEEDS)
def test_a_scene_depends_only_on_its_seed_and_has_lesions_only_on_leaves(scene_type, seed):
    source = Source(pattern="*", weight=1, symptom_probability=0.5, lesion_donor=True)
    config = SceneConfig(sources=[source], scene_weights={scene_type: 1}, distractor_probability=0.5)
    sampler = SceneSampler([create_two_leaves(with_lesion=True)], config, 128 * 128)
    first, second = (sampler.sample_scene(np.random.default_rng(seed), 128) for _ in range(2))
    assert np.array_equal(first.bgr, second.bgr) and np.array_equal(first.labels, second.labels)
    assert is_positive(first.labels[..., LEAF_CHANNEL])[is_positive(first.labels[..., LESION_CHANNEL])].all()


def test_shape_targets_separate_touching_leaves_and_skip_foliage_without_an_instance():
    labels = create_two_leaves().labels
    edge, depth = compute_shape_targets(labels)[:, 12].T
    assert edge[11:13].min() == PROBABILITY_SCALE and edge[6] == edge[17] == 0
    assert min(depth[6], depth[17]) > 85 and depth[11:13].max() < 15
    labels[48:, :, INSTANCE_CHANNEL] = 0
    assert (compute_shape_targets(labels)[17, 12] == UNKNOWN).all()
