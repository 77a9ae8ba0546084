"""Compares a grader's results with ground truth masks or scores."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.datasets.ground_truth import GroundTruth
from crop_severity_ros.evaluation.metrics import compute_average_precision, compute_concordance, match_leaves
from crop_severity_ros.grading.grades import FrameGrades
from crop_severity_ros.grading.profile import Profile
from crop_severity_ros.grading.segmentation import LESION
from crop_severity_ros.grading.severity import MIN_LEAF_AREA_FRACTION


@dataclass(frozen=True)
class Comparison:
    photo: Path
    expected: float
    predicted: float
    """NaN if the photo was not graded."""
    status: str

    @property
    def error(self) -> float:
        """Infinite for a photo that was not graded."""
        return math.inf if math.isnan(self.predicted) else abs(self.predicted - self.expected)


@dataclass
class Evaluator:
    profile: Profile
    comparisons: list[Comparison] = field(default_factory=list)
    """Of the photos whose true severity is known."""
    _photo_count: int = 0
    _pixel_counts: Counter[str] = field(default_factory=Counter)
    _matches: list[Floats] = field(default_factory=list)
    _confidence: list[float] = field(default_factory=list)
    _true_leaf_count: int = 0

    def add(self, photo: Path, grades: FrameGrades, truth: GroundTruth | float) -> None:
        self._photo_count += 1
        severity = truth.severity if isinstance(truth, GroundTruth) else truth
        if not math.isnan(severity):
            self.comparisons.append(Comparison(photo, severity, grades.severity, grades.status.words))
        if isinstance(truth, GroundTruth):
            lesion = (grades.mask == LESION) & ~truth.ignore_mask
            for name, expected, predicted in (
                ("leaf", truth.leaf_ids > 0, grades.mask > 0),
                ("lesion", truth.lesion, lesion),
            ):
                self._pixel_counts[f"{name} intersection"] += int((expected & predicted).sum())
                self._pixel_counts[f"{name} union"] += int((expected | predicted).sum())
            confidence = np.array([leaf.confidence for leaf in grades.leaves])
            self._matches.append(match_leaves(truth.leaf_ids, grades.leaf_ids, confidence))
            self._confidence += confidence.tolist()
            areas = np.bincount(truth.leaf_ids.ravel())[1:]
            self._true_leaf_count += int((areas >= MIN_LEAF_AREA_FRACTION * truth.leaf_ids.size).sum())

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        """Expected and predicted severities of the photos that were graded."""
        severities = np.array(
            [
                (comparison.expected, comparison.predicted)
                for comparison in self.comparisons
                if not math.isnan(comparison.predicted)
            ]
        )
        return severities.reshape(-1, 2)[:, 0], severities.reshape(-1, 2)[:, 1]

    @property
    def confusion(self) -> list[list[int]]:
        """Rows are true grades and columns predicted ones."""
        count = len(self.profile.grades)
        expected, predicted = map(self.profile.get_grades, self.pairs)
        matrix: list[list[int]] = (
            np.bincount(expected * count + predicted, minlength=count**2).reshape(count, count).tolist()
        )
        return matrix

    def compute_metrics(self) -> dict[str, float | None]:
        expected, predicted = self.pairs
        metrics: dict[str, float | None] = {
            "photos": self._photo_count,
            "not_graded": len(self.comparisons) - len(expected),
        }
        if len(expected):
            metrics |= compute_concordance(expected, predicted) | {
                "bias_points": 100 * float((predicted - expected).mean()),
                "error_points": 100 * float(np.abs(predicted - expected).mean()),
                "same_grade": float(np.trace(self.confusion)) / len(self.comparisons),
            }
        for name in ("leaf", "lesion"):
            if union := self._pixel_counts[f"{name} union"]:
                metrics[f"{name}_iou"] = float(self._pixel_counts[f"{name} intersection"] / union)
        if self._true_leaf_count:
            precision = compute_average_precision(
                np.concatenate(self._matches), np.array(self._confidence), self._true_leaf_count
            )
            metrics |= {"leaf_map50": float(precision[0]), "leaf_map50_95": float(precision.mean())}
        return {name: value if value is None else round(value, 4) for name, value in metrics.items()}


METRIC_DESCRIPTIONS = {
    "photos": "photos",
    "not_graded": "of those, rejected or with no leaf found; they count as in the wrong grade",
    "ccc": "Lin's concordance of severity; 1 is perfect",
    "ccc_low": "its 95% confidence interval, from",
    "ccc_high": "and to",
    "precision_r": "Pearson's r, the precision in that concordance",
    "accuracy_cb": "the bias correction factor, the accuracy in it",
    "bias_points": "mean of model minus truth, in percentage points",
    "error_points": "mean absolute error, in percentage points",
    "same_grade": "share of photos in the true grade",
    "leaf_iou": "intersection over union of leaf pixels",
    "lesion_iou": "intersection over union of lesion pixels",
    "leaf_map50": "mask average precision of single leaves, at IoU 0.5",
    "leaf_map50_95": "the same, averaged over IoU 0.5 to 0.95",
}
