"""Fine-tunes `default`, or a model made from it, on a few labelled photos of a user's crop."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.networks.serialization import load_weights
from crop_severity_ros.perception.model_directory import INT8_FILE, WEIGHTS_FILE, ModelDirectory
from crop_severity_ros.training.config import BatchConfig, SceneConfig, Source, TrainingConfig
from crop_severity_ros.training.data.scenes import SceneSampler
from crop_severity_ros.training.export import write_model
from crop_severity_ros.training.hardware import select_training_device
from crop_severity_ros.training.tasks.dense_segmentation import DenseSegmentationTask
from crop_severity_ros.training.trainer import train_network
from crop_severity_ros.training.user_dataset import (
    Metrics,
    evaluate_model,
    finish_run,
    get_checkpoint_path,
    load_user_dataset,
)

_SCENES = SceneConfig(
    sources=(Source(pattern="*", weight=1, cutout_weight=1),),
    # The composed scenes keep the model from forgetting soil, gaps and touching leaves.
    scene_weights={"photo": 85, "mosaic": 5, "bed": 10},
    distractor_probability=0.05,
    soil_splash_probability=0,
)
_BATCHES = {"cpu": BatchConfig(size=8, side=256), "cuda": BatchConfig(size=32, side=320)}
_CALIBRATION_IMAGE_COUNT = 100
_BASE_WEIGHT_FRACTION = 1 / 3
"""The result is interpolated this far back to the base weights, which reduces overfitting to a few photos."""


@dataclass(frozen=True)
class FinetuneResult:
    """Metrics on the held-out photos."""

    before: Metrics
    after: Metrics

    @property
    def is_improved(self) -> bool:
        return _compute_score(self.after) > _compute_score(self.before)


def _compute_score(metrics: Metrics) -> float:
    """Sums several metrics, since any one of them is noisy on a few photos."""
    agreement = sum(metrics.get(name) or 0 for name in ("ccc", "lesion_iou", "leaf_iou"))
    return (
        agreement - (metrics.get("error_points") or 0) / 100 - (metrics["not_graded"] or 0) / (metrics["photos"] or 1)
    )


def _interpolate_weights(network: LeafNet, target: LeafNet, fraction: float) -> None:
    for parameter, target_parameter in zip(network.parameters(), target.parameters(), strict=True):
        parameter.data.lerp_(target_parameter.data, fraction)


def finetune_model(
    data_directory: Path, output_directory: Path, base: ModelDirectory, minutes: float, label_mapping: LabelMapping
) -> FinetuneResult:
    """Writes a model to `output_directory`, resuming from a checkpoint there.

    If fine-tuning does not improve on the held-out photos, that model has the weights of `base`.
    """
    dataset = load_user_dataset(data_directory, label_mapping, base.card.input_pixels)
    checkpoint_path = get_checkpoint_path(output_directory, base.name.hash, dataset.fingerprint)
    before = evaluate_model(base.path, dataset.held_out)

    sampler = SceneSampler(dataset.training_samples, _SCENES, base.card.input_pixels)
    task = DenseSegmentationTask(sampler.sample_scene, _BATCHES[select_training_device().type])
    config = TrainingConfig(max_seconds=60 * minutes, learning_rate=4e-4, ema_decay=0.98, freeze_batch_norm=True)
    network, _ = train_network(load_weights(LeafNet(), base.path / WEIGHTS_FILE), task, config, checkpoint_path)
    _interpolate_weights(network, load_weights(LeafNet(), base.path / WEIGHTS_FILE), _BASE_WEIGHT_FRACTION)
    origin = f"{base.name.name} ({base.name.hash})"
    card = base.card.model_copy(
        update={
            "name": output_directory.resolve().name,
            "training": f"{minutes:g} minutes on {len(dataset.training_samples)} photos, from {origin}.",
            "training_data": base.card.training_data | dataset.credit,
        }
    )
    write_model(network, card, task.create_calibration_images(_CALIBRATION_IMAGE_COUNT), output_directory)
    result = FinetuneResult(before, evaluate_model(output_directory.resolve(), dataset.held_out))
    if not result.is_improved:
        for file_name in (WEIGHTS_FILE, INT8_FILE):
            shutil.copyfile(base.path / file_name, output_directory / file_name)
        training = f"The unchanged weights of {origin}: fine-tuning did not improve them."
        card = card.model_copy(update={"training": training, "training_data": base.card.training_data})
    finish_run(card, result.after if result.is_improved else before, dataset, checkpoint_path)
    return result
