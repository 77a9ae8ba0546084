"""Trains one variant of a paper's network and writes its model directory."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from numpy.random import Generator
from torch import nn

from crop_severity_ros.datasets.labelled_photos import raise_problems
from crop_severity_ros.datasets.sample import LESION_CHANNEL, UNKNOWN, Sample
from crop_severity_ros.errors import InputError
from crop_severity_ros.networks.architecture import VARIANTS, Method
from crop_severity_ros.networks.serialization import load_weights
from crop_severity_ros.networks.ultralytics_weights import read_ultralytics
from crop_severity_ros.networks.yolo import assemble
from crop_severity_ros.perception.model_directory import PIPELINE_CLASSES, WEIGHTS_FILE, ModelCard, open_model
from crop_severity_ros.training.config import TrainingConfig
from crop_severity_ros.training.detection_metrics import compute_detection_metrics
from crop_severity_ros.training.export import write_model
from crop_severity_ros.training.tasks.instance_segmentation import InstanceSegmentationTask
from crop_severity_ros.training.trainer import train_network
from crop_severity_ros.training.user_dataset import (
    Metrics,
    UserDataset,
    evaluate_model,
    finish_run,
    get_checkpoint_path,
)

_LEARNING_RATES = {"adamw": 0.001, "sgd": 0.01}
_CALIBRATION_PIXELS = 10_000_000


@dataclass(frozen=True)
class Settings:
    method: Method
    variant: str
    epochs: int
    batch: int
    optimiser: Literal["adamw", "sgd"]
    size: int = 640
    minutes: float = math.inf
    start: str = ""
    """Ultralytics weights, or a model of the same variant. Without it, training starts from random weights."""

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS[self.method]:
            raise InputError(f"variant '{self.variant}' is not one of {', '.join(VARIANTS[self.method])}")
        if self.size % 32:
            raise InputError(f"--size is {self.size}; expected a multiple of 32")

    def create_training_config(self, step_count: int) -> TrainingConfig:
        return TrainingConfig(
            step_count=step_count,
            max_seconds=60 * self.minutes if math.isfinite(self.minutes) else None,
            learning_rate=_LEARNING_RATES[self.optimiser],
            optimizer=self.optimiser,
            weight_decay=0.0005,
            max_gradient_norm=10,
            ema_decay=0.99,
        )

    def create_network(self) -> nn.Module:
        architecture, classes = VARIANTS[self.method][self.variant], PIPELINE_CLASSES[self.method]
        if not self.start or self.start.endswith(".pt"):
            start = read_ultralytics(Path(self.start).expanduser())[0] if self.start else None
            return assemble(architecture, classes, start)  # type: ignore[no-any-return]
        model = open_model(self.start)
        if (model.card.pipeline, model.card.architecture) != (self.method, architecture):
            raise InputError(f"--start {self.start} is not the variant {self.variant} of {self.method}")
        return load_weights(assemble(architecture, classes), model.path / WEIGHTS_FILE)  # type: ignore[no-any-return]

    def create_card(self, name: str, step_count: int, credits: dict[str, str]) -> ModelCard:
        inherited = open_model(self.start).card.training_data if self.start and self.start[-3:] != ".pt" else {}
        return ModelCard(
            name=name,
            pipeline=self.method,
            architecture=VARIANTS[self.method][self.variant],
            classes=PIPELINE_CLASSES[self.method],
            input_pixels=self.size**2,
            training=f"Variant {self.variant}: {step_count} steps of {self.batch} images with {self.optimiser}, "
            f"from {Path(self.start).name or 'random weights'}. Made with Ultralytics, so under the AGPL-3.0.",
            training_data=inherited | credits,
        )


PAPER_SETTINGS = {
    "carafe-se": Settings("carafe-se", "carafe-se", epochs=200, batch=16, optimiser="adamw"),
    "dedb": Settings("dedb", "dedb", epochs=300, batch=32, optimiser="sgd"),
}


@dataclass(frozen=True)
class UniformSampler:
    photos: list[Sample]

    def __call__(self, random: Generator) -> Sample:
        return self.photos[random.integers(len(self.photos))]


def create_task(settings: Settings, sample_photo: Callable[[Generator], Sample]) -> InstanceSegmentationTask:
    return InstanceSegmentationTask(sample_photo, settings.method, settings.batch, settings.size)


def write_variant(network: nn.Module, card: ModelCard, task: InstanceSegmentationTask, output_directory: Path) -> None:
    write_model(
        network, card, task.create_calibration_images(min(_CALIBRATION_PIXELS // task.side**2, 100)), output_directory
    )


def train_variant(dataset: UserDataset, settings: Settings, output_directory: Path) -> Metrics:
    """Resumes from a checkpoint in `output_directory`. Returns the metrics on the held-out photos."""
    if settings.method == "dedb":
        incomplete_names = [
            sample.name for sample in dataset.training_samples if (sample.labels[..., LESION_CHANNEL] == UNKNOWN).any()
        ]
        raise_problems(
            Path("the data"), [f"{name}: dedb needs the lesions of a diseased leaf drawn" for name in incomplete_names]
        )
    network, task = settings.create_network(), create_task(settings, UniformSampler(dataset.training_samples))
    checkpoint = get_checkpoint_path(output_directory, settings, dataset.fingerprint)
    config = settings.create_training_config(
        math.ceil(settings.epochs * len(dataset.training_samples) / settings.batch)
    )
    network, state = train_network(network, task, config, checkpoint)
    card = settings.create_card(output_directory.resolve().name, state.step, dataset.credit)
    write_variant(network, card, task, output_directory)
    metrics = evaluate_model(output_directory.resolve(), dataset.held_out)
    metrics |= compute_detection_metrics(output_directory.resolve(), dataset.held_out_samples)
    finish_run(card, metrics, dataset, checkpoint)
    return metrics
