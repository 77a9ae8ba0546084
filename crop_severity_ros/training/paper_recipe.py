"""Trains the papers' networks on the public photo sets: python -m crop_severity_ros.training.paper_recipe."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from crop_severity_ros.datasets.public_sets import PUBLIC_SETS, hash_training_files, read_public_set
from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, LESION_CHANNEL, MAX_INSTANCES, UNKNOWN, Sample
from crop_severity_ros.datasets.splits import is_held_out
from crop_severity_ros.errors import InputError
from crop_severity_ros.networks.architecture import Method
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout
from crop_severity_ros.training.data.cutouts import CUTOUT_LENGTH, extract_cutouts
from crop_severity_ros.training.papers import PAPER_SETTINGS, Settings, UniformSampler, create_task, write_variant
from crop_severity_ros.training.tasks.instance_segmentation import InstanceSegmentationTask
from crop_severity_ros.training.trainer import train_network

SETS = {"carafe-se": ("strawberry-leaves", "strawberry-lab"), "dedb": ("coffee",)}
SHORT_RUNS = {
    "carafe-se": replace(PAPER_SETTINGS["carafe-se"], size=256, batch=8),
    "dedb": replace(PAPER_SETTINGS["dedb"], size=320, batch=8, optimiser="adamw"),
}
STEPS = {"carafe-se": 3200, "dedb": 900}
_LAB_PROBABILITY, _PASTE_PROBABILITY = 0.2, 0.35


def read_public_photos(data: Path, method: Method, split: str) -> list[Sample]:
    """Angular leaf spot photos are left out: their outlines are not leaflets."""
    photos = [sample for name in SETS[method] for sample in read_public_set(data, name, split)]
    photos = [sample for sample in photos if "/angular" not in sample.name]
    for sample in photos if method == "carafe-se" else []:
        sample.labels[..., LESION_CHANNEL] = (sample.labels[..., INSTANCE_CHANNEL] > 0) * np.uint8(
            UNKNOWN * ("healthy" not in sample.name)
        )
    return photos


class _StrawberrySampler:
    """Healthy and diseased leaves are pasted alike, so that neither the background nor the seam reveals the class."""

    def __init__(self, photos: list[Sample]) -> None:
        self._lab = UniformSampler([sample for sample in photos if sample.name.startswith("strawberry-lab")])
        self._field = UniformSampler([sample for sample in photos if sample.name.startswith("strawberry-leaves")])
        self._cutouts = [
            [cutout for sample in photos if part in sample.name for cutout in extract_cutouts(sample)]
            for part in ("/healthy/", "/leaf_scorch/", "strawberry-leaves/")
        ]

    def __call__(self, random: Generator) -> Sample:
        if random.random() < _LAB_PROBABILITY:
            return self._lab(random)
        photo = self._field(random)
        if random.random() > _PASTE_PROBABILITY:
            return photo
        bgr, labels = photo.bgr.copy(), photo.labels.copy()
        for instance_id in range(MAX_INSTANCES, MAX_INSTANCES - random.integers(1, 3), -1):
            pool = self._cutouts[random.choice(3, p=[0.6, 0.2, 0.2])]
            leaf = pool[random.integers(len(pool))]
            cutout = Cutout(
                leaf.bgr, leaf.mask, np.dstack([leaf.labels[..., :INSTANCE_CHANNEL], leaf.mask * np.uint8(instance_id)])
            )
            (x, y), scale = random.uniform(0, bgr.shape[1::-1]), random.uniform(0.25, 0.6) * len(bgr) / CUTOUT_LENGTH
            paste_cutout(bgr, labels, cutout, (x, y), random.uniform(0, 360), scale, 0.3)
        return Sample(photo.name, bgr, labels)


def create_public_task(data: Path, settings: Settings) -> InstanceSegmentationTask:
    photos = [sample for sample in read_public_photos(data, settings.method, "train") if not is_held_out(sample.name)]
    return create_task(
        settings, _StrawberrySampler(photos) if settings.method == "carafe-se" else UniformSampler(photos)
    )


def train_public(data: Path, method: Method, stock: bool, out: Path, work: Path) -> None:
    settings = replace(SHORT_RUNS[method], variant="stock" if stock else method)
    task = create_public_task(data, settings)
    data_hash = hash_training_files(data, SETS[method])[:12]
    work.mkdir(parents=True, exist_ok=True)
    config = settings.create_training_config(STEPS[method])
    network, state = train_network(
        settings.create_network(), task, config, work / f"{method}-{settings.variant}-{data_hash}.pt"
    )
    credits = {name: PUBLIC_SETS[name].credit for name in SETS[method]}
    write_variant(network, settings.create_card(out.resolve().name, state.step, credits), task, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the datasets")
    parser.add_argument("method", choices=SETS)
    parser.add_argument("--stock", action="store_true", help="train plain YOLO11n-seg on the same data and steps")
    parser.add_argument("--out", type=Path, required=True, help="the model directory to write")
    parser.add_argument("--work", type=Path, required=True, help="for checkpoints; a run resumes from them")
    try:
        options = parser.parse_args()
        train_public(options.data, options.method, options.stock, options.out, options.work)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
