import json

import numpy as np
import pytest
import torch

from crop_severity_ros.datasets.sample import PROBABILITY_SCALE, UNKNOWN, Sample
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.training import trainer
from crop_severity_ros.training.config import BatchConfig, TrainingConfig
from crop_severity_ros.training.data.loading import load_replayed_batches
from crop_severity_ros.training.losses import compute_tissue_loss
from crop_severity_ros.training.tasks.dense_segmentation import DenseSegmentationTask
from crop_severity_ros.training.validation import DenseValidator, apply_lesion_threshold

SIDE = 64


def sample_scene(random, side):
    bgr, labels = np.full((side, side, 3), 200, np.uint8), np.zeros((side, side, 3), np.uint8)
    x, y = random.integers(0, side - 40, 2)
    bgr[y : y + 40, x : x + 40], labels[y : y + 40, x : x + 40] = (40, 150, 60), (PROBABILITY_SCALE, 0, 1)
    bgr[y + 8 : y + 28, x + 8 : x + 28], labels[y + 8 : y + 28, x + 8 : x + 28, 1] = (30, 50, 130), PROBABILITY_SCALE
    return Sample("squares", bgr, labels)


TASK = DenseSegmentationTask(sample_scene, BatchConfig(size=4, side=SIDE, new_scenes=2, buffer_steps=3))
VALIDATOR = DenseValidator([sample_scene(np.random.default_rng(n), SIDE) for n in range(4)], SIDE**2, ("squares",))


def train(checkpoint_path, validate=None, **settings):
    torch.manual_seed(0)
    return trainer.train_network(LeafNet(), TASK, TrainingConfig(**settings), checkpoint_path, validate)


def test_training_learns_and_writes_its_metrics(tmp_path):
    assert VALIDATOR(LeafNet().eval())["squares.lesion_iou"] < 0.2
    network, _ = train(tmp_path / "run.pt", VALIDATOR, step_count=100, learning_rate=0.01, ema_decay=0.8)
    metrics = VALIDATOR(network)
    assert min(metrics["squares.lesion_iou"], metrics["leaf_iou"]) > 0.7
    assert [record["step"] for record in json.loads((tmp_path / "run.metrics.json").read_text())][::9] == [10, 100]

    apply_lesion_threshold(network, metrics["lesion_threshold"])
    assert VALIDATOR(network)["lesion_threshold"] == 0


@pytest.mark.skipif(torch.cuda.is_available(), reason="cuDNN's gradients are not deterministic")
def test_an_interrupted_run_resumes_to_identical_weights(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    settings = {"step_count": 12, "validation_count": 2, "ema_decay": 0.8}
    expected = train(tmp_path / "whole.pt", **settings)[0].state_dict()
    monkeypatch.setattr(trainer, "_CHECKPOINT_INTERVAL_S", 0)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed.pt", interrupt, **settings)
    assert torch.load(tmp_path / "resumed.pt")["state"]["step"] == 5
    torch.testing.assert_close(train(tmp_path / "resumed.pt", **settings)[0].state_dict(), expected, rtol=0, atol=0)


def test_the_best_checkpoint_is_kept_not_the_last(tmp_path):
    biases = []

    def validate(network):
        biases.append(network.shape.bias.detach().cpu().clone())
        return {"score": [1.0, 3.0, 2.0][len(biases) - 1]}

    network, _ = train(tmp_path / "run.pt", validate, step_count=12, validation_count=3, ema_decay=0.8)
    assert [torch.equal(network.shape.bias, bias) for bias in biases] == [False, True, False]


def test_replayed_images_are_transformed_together_with_their_targets():
    images = np.random.default_rng(0).integers(256, size=(1, 8, 8, 3), dtype=np.uint8)
    loader = load_replayed_batches(lambda _: [images, images[..., :2].copy()], 0, 0, torch.device("cpu"), 1, 2)
    batches = [next(loader) for _ in range(16)]
    assert len({targets.numpy().tobytes() for _, targets in batches}) == 8
    assert all(torch.equal(batch_images[..., :2], targets) for batch_images, targets in batches)


def test_unknown_pixels_get_no_gradient():
    logits, labels = torch.zeros(1, 2, 1, 3, requires_grad=True), torch.tensor([0, PROBABILITY_SCALE, UNKNOWN])
    compute_tissue_loss(logits, labels.expand(1, 2, 1, 3)).backward()
    assert logits.grad.sign()[0, :, 0].tolist() == [[1, -1, 0]] * 2
