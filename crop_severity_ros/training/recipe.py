"""Trains `default` from the public datasets, as a recipe file specifies."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import argparse
import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from zipfile import ZipFile

import torch
from pydantic_core import to_json
from torch import nn

from crop_severity_ros.datasets.public_sets import PUBLIC_SETS, hash_training_files, read_public_set
from crop_severity_ros.datasets.sample import Sample
from crop_severity_ros.datasets.splits import is_held_out
from crop_severity_ros.documents import read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.networks.leafnet import BACKBONE, LeafNet
from crop_severity_ros.networks.serialization import load_weights
from crop_severity_ros.networks.teacher import ENCODER, Teacher
from crop_severity_ros.perception.model_directory import INPUT_PIXELS, WEIGHTS_FILE, ModelCard, open_model
from crop_severity_ros.training.config import Recipe, Stage, matches_any
from crop_severity_ros.training.data.pseudo_labels import create_pseudo_labels, merge_pseudo_labels
from crop_severity_ros.training.data.scenes import SceneSampler
from crop_severity_ros.training.hardware import select_training_device
from crop_severity_ros.training.tasks.dense_segmentation import DenseSegmentationTask
from crop_severity_ros.training.trainer import train_network
from crop_severity_ros.training.validation import DenseValidator, apply_lesion_threshold

DEFAULT_RECIPE = Path(__file__).parent / "recipes" / "default.yaml"
_TEACHER_PIXELS = 448 * 336
_HUMAN_LESION_MASK_SETS = ("coffee", "field-lesions")
_CALIBRATION_IMAGE_COUNT = 256


class RecipeRun:
    """Each file in `work_directory` is named by a hash of the data and settings that it depends on."""

    def __init__(self, recipe: Recipe, data_directory: Path, work_directory: Path, initial_model: Path | None) -> None:
        if unknown := [name for name in recipe.sets if name not in PUBLIC_SETS]:
            raise InputError(f"sets: '{unknown[0]}' is not one of {', '.join(PUBLIC_SETS)}")
        self._initial_model = open_model(initial_model) if initial_model and recipe.initial_model else None
        if (actual_hash := self._initial_model.name.hash if self._initial_model else None) != recipe.initial_model:
            raise InputError(f"--initial-model has the hash {actual_hash}; the recipe expects {recipe.initial_model}")
        self._recipe, self._data_directory, self._work_directory = recipe, data_directory, work_directory
        self._data_hash = hash_training_files(data_directory, recipe.sets)

    def get_path(self, name: str, settings: object, suffix: str) -> Path:
        self._work_directory.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(self._data_hash.encode() + to_json(settings)).hexdigest()
        return self._work_directory / f"{name}-{digest[:12]}{suffix}"

    @cached_property
    def samples(self) -> list[Sample]:
        return [sample for name in self._recipe.sets for sample in read_public_set(self._data_directory, name)]

    def _train_stage(
        self, network: nn.Module, stage: Stage, samples: list[Sample], labels: dict[str, bytes], checkpoint_path: Path
    ) -> tuple[DenseSegmentationTask, float]:
        """Leaves the best weights in `network`. Returns the task, and the lesion threshold of those weights."""
        input_pixels = _TEACHER_PIXELS if isinstance(network, Teacher) else INPUT_PIXELS
        held_out = [sample for sample in samples if is_held_out(sample.name)]
        training_samples = [sample for sample in samples if not is_held_out(sample.name)]
        with ThreadPoolExecutor() as pool:
            merged = list(pool.map(lambda item: merge_pseudo_labels(item, labels.get(item.name)), training_samples))
        task = DenseSegmentationTask(SceneSampler(merged, stage.scenes, input_pixels).sample_scene, stage.batch)
        validate = DenseValidator(held_out, input_pixels, _HUMAN_LESION_MASK_SETS, stage.miss_weight)
        _, state = train_network(network, task, stage.training, checkpoint_path, validate)
        return task, max(reversed(state.history), key=lambda record: record["score"])["lesion_threshold"]

    def load_pseudo_labels(self) -> dict[str, bytes]:
        """Returns the teacher's labels by sample name. Trains the teacher unless they are in the work directory."""
        if not (stage := self._recipe.teacher):
            return {}
        path = self.get_path("labels", stage, ".zip")
        if not path.exists():
            torch.manual_seed(stage.training.seed)
            teacher = Teacher()
            self._train_stage(teacher, stage, self.samples, {}, self.get_path("teacher", stage, ".pt"))
            torch.backends.cudnn.benchmark = False
            labels = create_pseudo_labels(teacher.to(select_training_device()), self.samples, _TEACHER_PIXELS)
            with ZipFile(path.with_suffix(".partial"), "w") as archive:
                for name, encoded in labels.items():
                    archive.writestr(name, encoded)
            path.with_suffix(".partial").replace(path)
        with ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def train_student(self) -> tuple[LeafNet, DenseSegmentationTask]:
        """Returns the best checkpoint with its lesion threshold applied, and the task of the last stage."""
        recipe, labels = self._recipe, self.load_pseudo_labels()
        samples = [sample for sample in self.samples if not matches_any(sample.name, recipe.excluded)]
        torch.manual_seed(recipe.student.training.seed)
        network = LeafNet(pretrained=not self._initial_model)
        if self._initial_model:
            load_weights(network, self._initial_model.path / WEIGHTS_FILE)
        path = self.get_path("student", recipe.model_copy(update={"refinement": None}), ".pt")
        task, threshold = self._train_stage(network, recipe.student, samples, labels, path)
        if recipe.refinement:
            del task  # It holds a copy of all labels.
            path = self.get_path("refinement", recipe, ".pt")
            task, threshold = self._train_stage(network, recipe.refinement, samples, labels, path)
        apply_lesion_threshold(network, threshold)
        return network, task

    def create_card(self, name: str) -> ModelCard:
        recipe, origin = self._recipe, f"timm's {BACKBONE} (Apache-2.0)"
        if self._initial_model:
            origin = f"the model {self._initial_model.name.name} ({self._initial_model.name.hash})"
        schedule = ", then ".join(
            f"{stage.training.step_count} steps of {stage.batch.size} scenes"
            for stage in (recipe.student, recipe.refinement)
            if stage
        )
        labeller = f"a teacher fine-tuned from {ENCODER} (Apache-2.0)" if recipe.teacher else "colour heuristics"
        return ModelCard(
            name=name,
            training=f"{schedule}, from {origin}; {self.get_path('run', recipe, '').name}. Pixels that a set leaves "
            f"unknown are model-labelled, by {labeller}.",
            training_data={set_name: PUBLIC_SETS[set_name].credit for set_name in recipe.sets},
        )


def main() -> None:
    from crop_severity_ros.training.export import write_model

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the datasets")
    parser.add_argument("--out", type=Path, required=True, help="the model directory to write")
    parser.add_argument("--work", type=Path, required=True, help="for labels, metrics and resumable checkpoints")
    parser.add_argument("--recipe", type=Path, default=DEFAULT_RECIPE)
    parser.add_argument("--initial-model", type=Path, help="the model directory whose hash the recipe names")
    options = parser.parse_args()
    try:
        run = RecipeRun(read_yaml(options.recipe, Recipe), options.data, options.work, options.initial_model)
        network, task = run.train_student()
        images = task.create_calibration_images(_CALIBRATION_IMAGE_COUNT)
        write_model(network, run.create_card(options.out.resolve().name), images, options.out)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
