"""A profile: the grades of one disease, with their limits and advice."""

import hashlib
import json
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from crop_severity_ros.arrays import Floats, Integers
from crop_severity_ros.documents import Strict, VersionOne, read_yaml
from crop_severity_ros.errors import InputError

BUILT_IN = Path(__file__).parents[1] / "profiles"
Percent = Annotated[Decimal, Field(ge=0, le=100)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Hue = Annotated[int, Field(ge=0, le=179)]
Level = Annotated[int, Field(ge=0, le=255)]


class Grade(Strict):
    name: Name
    below_percent: Percent | None = None
    up_to_percent: Percent | None = None
    advice: str = ""

    @property
    def end(self) -> float | None:
        """The lowest severity that is past this grade."""
        if self.up_to_percent is not None:
            return float(np.nextafter(float(self.up_to_percent / 100), 2))
        return None if self.below_percent is None else float(self.below_percent / 100)


class HsvRange(Strict):
    """Inclusive, on OpenCV's scales."""

    hue: tuple[Hue, Hue]
    saturation: tuple[Level, Level]
    value: tuple[Level, Level]


class HsvRanges(Strict):
    diseased: HsvRange
    healthy: HsvRange


class Profile(Strict):
    format_version: VersionOne
    name: Name
    crop: str
    disease: str
    grades: tuple[Grade, ...] = Field(min_length=2, max_length=16)
    ignore_below_percent: Percent = Decimal(0)
    hsv: HsvRanges | None = None

    @model_validator(mode="after")
    def _grades_cover_every_severity(self) -> "Profile":
        for grade in self.grades[:-1]:
            if (grade.below_percent is None) == (grade.up_to_percent is None):
                raise ValueError(f"grade '{grade.name}' needs exactly one of below_percent and up_to_percent")
        if self.grades[-1].end is not None:
            raise ValueError(f"the last grade, '{self.grades[-1].name}', takes all that is left and has no limit")
        if any(low >= high for low, high in pairwise([0.0, *self._ends])) or self._ends[-1] > 1:
            raise ValueError("the grades' limits must rise from each grade to the next, leaving no grade empty")
        if len({grade.name for grade in self.grades}) < len(self.grades):
            raise ValueError("two grades have the same name")
        return self

    @cached_property
    def _ends(self) -> tuple[float, ...]:
        return tuple(grade.end for grade in self.grades if grade.end is not None)

    @cached_property
    def hash(self) -> str:
        """Of all that can change a result. Advice, comments and layout do not count."""
        hsv = self.hsv and self.hsv.model_dump()
        meaning = [[grade.name for grade in self.grades], self._ends, float(self.ignore_below_percent), hsv]
        return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()[:12]

    def get_grades(self, severities: Floats) -> Integers:
        return np.searchsorted(self._ends, severities, side="right")

    def get_grade(self, severity: float) -> int | None:
        """None for NaN: nothing to grade."""
        return None if np.isnan(severity) else int(self.get_grades(np.array(severity)))


def load_profile(profile: str | Path, relative_to: Path = Path()) -> Profile:
    """A built-in profile by name, or a user's by path."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.yaml")}
    path = built_in.get(str(profile), relative_to / Path(profile).expanduser())
    if not path.is_file():
        raise InputError(f"profile '{profile}' is neither a file nor one of {', '.join(sorted(built_in))}")
    return read_yaml(path, Profile)
