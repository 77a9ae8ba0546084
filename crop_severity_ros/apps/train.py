"""crop-severity train"""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import sys
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from crop_severity_ros.apps.printing import print_figures
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.errors import InputError
from crop_severity_ros.evaluation.evaluator import METRIC_DESCRIPTIONS
from crop_severity_ros.extras import require
from crop_severity_ros.networks.architecture import VARIANTS
from crop_severity_ros.perception.model_directory import open_model

if TYPE_CHECKING:
    from crop_severity_ros.training.papers import Settings

_PAPER_OPTIONS = ("variant", "start", "epochs", "batch", "size", "optimiser")
_DEFAULT_MINUTES = 5


def paper_settings(options: Namespace) -> "Settings":
    """The paper's own, but for what the options give."""
    require(f"training {options.model}", "train", "ultralytics")
    from crop_severity_ros.training.papers import PAPER_SETTINGS

    given = {name: value for name in (*_PAPER_OPTIONS, "minutes") if (value := getattr(options, name, None))}
    return replace(PAPER_SETTINGS[options.model], **given)


def _train_paper(options: Namespace, classes: LabelMapping) -> None:
    settings = paper_settings(options)
    from crop_severity_ros.training import detection_metrics, papers, user_dataset
    from crop_severity_ros.training.hardware import select_training_device

    print(
        f"Checking {options.data}, then training {settings.epochs} epochs on {select_training_device()}",
        file=sys.stderr,
    )
    figures = papers.train_variant(
        user_dataset.load_user_dataset(options.data, classes, settings.size**2), settings, options.out
    )
    print("On the photos that were held out of training:")
    print_figures({"after": figures}, METRIC_DESCRIPTIONS | detection_metrics.METRIC_DESCRIPTIONS)


def _finetune(options: Namespace, classes: LabelMapping) -> None:
    if options.model.endswith(".pt") or (start := open_model(options.model)).card.architecture:
        raise InputError(f"to go on from {options.model}, give it as --start, with --model {' or '.join(VARIANTS)}")
    if given := [name for name in _PAPER_OPTIONS if getattr(options, name)]:
        raise InputError(f"--{given[0]} is only for --model {' or '.join(VARIANTS)}")
    require("training", "train")
    from crop_severity_ros.training.finetune import finetune_model
    from crop_severity_ros.training.hardware import select_training_device

    minutes = options.minutes or _DEFAULT_MINUTES
    print(f"Checking {options.data}, then training for {minutes:g} min on {select_training_device()}", file=sys.stderr)
    result = finetune_model(options.data, options.out, start, minutes, classes)
    print("On the photos that were held out of training:")
    print_figures({"before": result.before, "after": result.after}, METRIC_DESCRIPTIONS)
    if not result.is_improved:
        print(
            f"Fine-tuning did not improve on these photos, so {options.out} keeps the weights of {options.model}. "
            "Check the labels, or add photos."
        )


def run(options: Namespace) -> int:
    (_train_paper if options.model in VARIANTS else _finetune)(options, LabelMapping(dict(options.label)))
    print(f"Wrote {options.out}; use it with --model {options.out}")
    return 0
