"""A user's labelled photos, validated and split, and the output directory of a run on them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.datasets.labelled_photos import LabelledPhoto, list_labelled_photos, read_labelled_photos
from crop_severity_ros.datasets.sample import MAX_INSTANCES, PROBABILITY_SCALE, UNKNOWN, Sample
from crop_severity_ros.errors import InputError
from crop_severity_ros.evaluation.evaluator import Evaluator
from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.model_directory import CARD_FILE, ModelCard
from crop_severity_ros.training.export import write_card

MIN_PHOTOS, MAX_PHOTOS = 5, 5000
_HELD_OUT = slice(2, None, 5)
Metrics = dict[str, float | None]


@dataclass(frozen=True)
class UserDataset:
    training_samples: list[Sample]
    held_out: list[LabelledPhoto]
    held_out_samples: list[Sample]
    fingerprint: str
    credit: dict[str, str]


def load_user_dataset(data_directory: Path, label_mapping: LabelMapping, input_pixels: int) -> UserDataset:
    """Holds out one photo in five, stratified by severity. Duplicates of a photo count once."""
    photos = list_labelled_photos(data_directory, label_mapping)
    if len(photos) > MAX_PHOTOS:
        raise InputError(f"{data_directory}: {len(photos)} photos are past the limit of {MAX_PHOTOS}")
    entries, fingerprint = {}, hashlib.sha256()
    for photo, bgr, truth in read_labelled_photos(data_directory, photos):
        lesion = np.where(truth.ignore_mask, UNKNOWN, truth.lesion * PROBABILITY_SCALE)
        leaf = truth.leaf_ids > 0
        labels = np.dstack([leaf * PROBABILITY_SCALE, lesion, leaf * ((truth.leaf_ids - 1) % MAX_INSTANCES + 1)])
        sample = Sample(photo.name, bgr, labels.astype(np.uint8)).limit_area(2 * input_pixels)
        entries[hashlib.sha256(sample.bgr.tobytes()).digest()] = (np.nan_to_num(truth.severity), photo, sample)
        fingerprint.update(sample.bgr.tobytes() + sample.labels.tobytes())
    if len(entries) < MIN_PHOTOS:
        raise InputError(
            f"{data_directory}: {len(entries)} different photos are too few; label at least {MIN_PHOTOS}, better 20"
        )
    if not any(sample.labels.any() for _, _, sample in entries.values()):
        raise InputError(f"{data_directory}: no leaf is labelled in any photo")
    ranked = sorted(entries.values(), key=lambda entry: entry[0])
    _, held_out, held_out_samples = zip(*ranked[_HELD_OUT], strict=True)
    del ranked[_HELD_OUT]
    credit = {f"{data_directory.resolve().name} (own photos)": "given by whoever trained this model"}
    training_samples = [sample for _, _, sample in ranked]
    return UserDataset(training_samples, list(held_out), list(held_out_samples), fingerprint.hexdigest(), credit)


def evaluate_model(model: str | Path, photos: list[LabelledPhoto]) -> Metrics:
    grader = Grader(model=model, device="cpu")
    evaluator = Evaluator(grader.profile)
    for photo in photos:
        bgr, truth = photo.read()
        evaluator.add(photo.photo, grader.grade(bgr), truth)
    return evaluator.compute_metrics()


def is_finished(output_directory: Path) -> bool:
    return (output_directory / CARD_FILE).exists() and not any(output_directory.glob("checkpoint-*.pt"))


def get_checkpoint_path(output_directory: Path, *run_key: object) -> Path:
    """Returns the checkpoint path for `run_key`. Raises InputError if `output_directory` holds any other run."""
    if is_finished(output_directory):
        raise InputError(f"{output_directory} already holds a model; give another --out")
    path = output_directory / f"checkpoint-{hashlib.sha256(repr(run_key).encode()).hexdigest()[:16]}.pt"
    if set(output_directory.glob("checkpoint-*.pt")) - {path}:
        raise InputError(
            f"{output_directory} holds an unfinished run on other photos, labels or settings; give another --out"
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    return path


def finish_run(card: ModelCard, metrics: Metrics, dataset: UserDataset, checkpoint_path: Path) -> None:
    figures = {name: value for name, value in metrics.items() if value is not None}
    method = f"int8, on the {len(dataset.held_out)} photos that were held out of training"
    write_card(card.model_copy(update={"figures": figures, "figures_method": method}), checkpoint_path.parent)
    checkpoint_path.unlink()
