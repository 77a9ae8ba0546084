"""Incidence, mean severity and McKinney's index, for each folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import dirname

from crop_severity_ros.apps.rows import Columns, Row
from crop_severity_ros.grading.profile import Profile

ALL = "(all)"


@dataclass
class _Tally:
    photos: int = 0
    graded: int = 0
    severity: float = 0.0
    grades: Counter[int] = field(default_factory=Counter)


def grade_columns(profile: Profile) -> list[str]:
    return [f"{number} {grade.name}" for number, grade in enumerate(profile.grades)]


def summary_columns(profile: Profile) -> Columns:
    return {
        "folder": str,
        **dict.fromkeys(("photos", "graded", "leaves"), int),
        **dict.fromkeys(("incidence", "mean_severity", "disease_index"), float),
        **dict.fromkeys(grade_columns(profile), int),
    }


def _row(folder: str, tally: _Tally, profile: Profile) -> Row:
    leaves = tally.grades.total()
    row: Row = {"folder": folder, "photos": tally.photos, "graded": tally.graded, "leaves": leaves}
    if leaves:
        highest = leaves * (len(profile.grades) - 1)
        row["incidence"], row["mean_severity"] = 1 - tally.grades[0] / leaves, tally.severity / leaves
        row["disease_index"] = 100 * sum(grade * count for grade, count in tally.grades.items()) / highest
    return row | {name: tally.grades[grade] for grade, name in enumerate(grade_columns(profile))}


def summarise(images: Iterable[Row], leaves: Iterable[Row], profile: Profile) -> list[Row]:
    """Every leaf counts once, whatever its size. The last row is of all folders together."""
    folders, whole = defaultdict[str, _Tally](_Tally), _Tally()
    for image in images:
        for tally in (folders[dirname(image["image"])], whole):
            tally.photos += 1
            tally.graded += image.get("grade") is not None
    for leaf in leaves:
        for tally in (folders[dirname(leaf["image"])], whole):
            tally.grades[leaf["grade"]] += 1
            tally.severity += leaf["severity"]
    return [*(_row(name or ".", folders[name], profile) for name in sorted(folders)), _row(ALL, whole, profile)]
