"""An evaluation as an HTML report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crop_severity_ros.apps.pages import photo_source, plot_source, write_page
from crop_severity_ros.apps.shots import graded_photo
from crop_severity_ros.datasets.labelled_photos import LabelledPhoto
from crop_severity_ros.evaluation.evaluator import METRIC_DESCRIPTIONS, Evaluator
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.severity import Subject, grade_segmentation
from crop_severity_ros.perception import Grader, draw_overlay

_WORST = 8


def _plot(evaluation: Evaluator) -> str:
    true, found = (100 * each for each in evaluation.pairs)
    top = 1.05 * max(true.max(initial=1), found.max(initial=1))
    figure = Figure((10, 4.6), layout="constrained")
    agreement, errors = figure.subplots(1, 2)
    agreement.plot([0, top], [0, top], color="grey", linestyle="--", label="perfect agreement")
    agreement.scatter(true, found, alpha=0.6)
    agreement.set(xlabel="True severity (%)", ylabel="The model's severity (%)", aspect="equal")
    agreement.legend()
    errors.axhline(0, color="grey", linestyle="--")
    errors.scatter(true, np.subtract(found, true), alpha=0.6)
    errors.set(xlabel="True severity (%)", ylabel="Model minus truth (percentage points)")
    return plot_source(figure)


def write_report(
    path: Path,
    evaluation: Evaluator,
    grader: Grader,
    subject: Subject,
    data: Path,
    labelled: Mapping[Path, LabelledPhoto],
) -> None:
    worst = []
    for comparison in sorted(evaluation.comparisons, key=lambda each: -each.error)[:_WORST]:
        bgr, grades = graded_photo(comparison.photo, grader, subject)
        pictures = {"Photo": bgr, "Model": draw_overlay(bgr, grades)}
        if comparison.photo in labelled:
            truth = labelled[comparison.photo].read()[1]
            pictures["Labels"] = draw_overlay(bgr, grade_segmentation(truth, grader.profile, ModelName("labels", "")))
        worst.append(
            (
                comparison,
                comparison.photo.relative_to(data),
                {title: photo_source(each) for title, each in pictures.items()},
            )
        )
    write_page(
        path,
        "evaluation.html",
        name=data.resolve().name,
        grader=grader,
        figures=evaluation.compute_metrics(),
        meanings=METRIC_DESCRIPTIONS,
        confusion=evaluation.confusion,
        plot=_plot(evaluation),
        worst=worst,
    )
