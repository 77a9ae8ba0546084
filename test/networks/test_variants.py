import numpy as np
import pytest
import torch
from ultralytics.nn.tasks import SegmentationModel

from crop_severity_ros.datasets.sample import LESION_CHANNEL, PROBABILITY_SCALE, UNKNOWN, Sample
from crop_severity_ros.networks.architecture import VARIANTS
from crop_severity_ros.networks.yolo import assemble
from crop_severity_ros.training.tasks.instance_segmentation import InstanceSegmentationTask, extract_instances

EVERY_VARIANT = [(method, name) for method, variants in VARIANTS.items() for name in variants]
TABLE_2 = {"stock": 2.83, "de": 2.84, "dcn": 2.89, "bifpn": 2.27, "de-dcn": 2.90, "de-bifpn": 2.27}
TABLE_2 |= {"dcn-bifpn": 2.31, "de-dcn-bifpn": 2.32, "dedb": 2.04}


@pytest.fixture
def two_leaves():
    """The first has a lesion in its middle."""
    labels = np.zeros((64, 64, 3), np.uint8)
    labels[4:40, 4:40], labels[44:60, 20:60] = (PROBABILITY_SCALE, 0, 1), (PROBABILITY_SCALE, 0, 2)
    labels[14:28, 16:30, LESION_CHANNEL] = PROBABILITY_SCALE
    return Sample("", labels * np.uint8(2), labels)


@pytest.mark.parametrize(("method", "name"), EVERY_VARIANT)
def test_it_takes_a_training_step(method, name, two_leaves):
    torch.manual_seed(0)
    network, task = (
        assemble(VARIANTS[method][name], "ab").train(),
        InstanceSegmentationTask(lambda _: two_leaves, method, 2, 64),
    )
    batch = task.create_batch(np.random.default_rng(0), 2)
    task.compute_loss(network, [torch.from_numpy(part) for part in batch]).backward()
    gradients = [each.grad for each in network.parameters() if each.requires_grad]
    assert all(each is not None and each.isfinite().all() for each in gradients)
    assert gradients[0].abs().sum() > 0


@pytest.mark.parametrize(("name", "millions"), TABLE_2.items())
def test_parameters_are_within_a_twentieth_of_the_aloe_papers(name, millions):
    network = assemble(VARIANTS["dedb"][name], "ab").fuse(verbose=False)
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(millions * 1e6, rel=0.05)


def test_the_stock_variant_is_ultralytics_own_and_takes_its_weights():
    theirs, picture = SegmentationModel("yolo11n-seg.yaml", nc=2, verbose=False).eval(), torch.rand(1, 3, 64, 96)
    ours = assemble(VARIANTS["dedb"]["stock"], "ab", theirs).eval()
    torch.testing.assert_close(ours(picture)[0], theirs(picture)[0])
    changed = assemble(VARIANTS["dedb"]["dedb"], "ab", theirs)
    torch.testing.assert_close(changed.model[10].state_dict(), theirs.model[10].state_dict())


def test_healthy_tissue_keeps_the_hole_where_its_lesion_is(two_leaves):
    ids, kinds, boxes = extract_instances(two_leaves.labels, "dedb")
    assert kinds.tolist() == [0, 0, 1]
    assert np.bincount(ids.ravel())[1:].tolist() == [36 * 36 - 14 * 14, 16 * 40, 14 * 14]
    assert boxes.tolist() == [[4, 4, 40, 40], [20, 44, 60, 60], [16, 14, 30, 28]]


def test_a_leaf_is_diseased_if_it_has_a_lesion_or_is_called_so(two_leaves):
    assert extract_instances(two_leaves.labels, "carafe-se")[1].tolist() == [1, 0]
    two_leaves.labels[44:60, 20:60, LESION_CHANNEL] = UNKNOWN
    assert extract_instances(two_leaves.labels, "carafe-se")[1].tolist() == [1, 1]
