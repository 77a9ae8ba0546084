"""Grades as the rows of tables, for CSV, Excel, the report and the desktop program."""

from collections.abc import Iterator
from typing import Any, Literal

from crop_severity_ros.documents import Strict
from crop_severity_ros.grading.grades import FrameGrades, LeafGrade, Status
from crop_severity_ros.perception import Grader

Row = dict[str, Any]
Columns = dict[str, type]
_MEASURED: Columns = {"severity": float, "grade": int, "grade_name": str}
_MEASURED |= dict.fromkeys(("leaf_pixels", "lesion_pixels", "lesion_count"), int)
_MADE_WITH: Columns = dict.fromkeys(("profile", "profile_hash", "model", "model_hash"), str)
IMAGE_COLUMNS: Columns = {
    "image": str,
    "status": str,
    **_MEASURED,
    **dict.fromkeys(("leaves", "width", "height"), int),
    **dict.fromkeys(("time", "latitude", "longitude"), float),
    **dict.fromkeys(("advice", "detail", *_MADE_WITH, "photo_hash"), str),
}
LEAF_COLUMNS: Columns = {
    "image": str,
    "leaf": int,
    **_MEASURED,
    "confidence": float,
    **dict.fromkeys(("cut", "left", "top", "width", "height"), int),
    **_MADE_WITH,
}


class Settings(Strict):
    """What a set of results was made with."""

    format_version: Literal[1] = 1
    profile: str
    profile_hash: str
    model: str
    model_hash: str
    subject: str

    @staticmethod
    def of(grader: Grader, subject: str) -> "Settings":
        profile, model = grader.profile, grader.model
        return Settings(
            profile=profile.name, profile_hash=profile.hash, model=model.name, model_hash=model.hash, subject=subject
        )

    @property
    def made_with(self) -> Row:
        return {name: getattr(self, name) for name in _MADE_WITH}


def _measured(grades: FrameGrades, part: FrameGrades | LeafGrade, lesion_count: int) -> Row:
    name = grades.profile.grades[part.grade or 0].name
    values = (float(f"{part.severity:.7g}"), part.grade, name, part.leaf_pixels, part.lesion_pixels, lesion_count)
    return dict(zip(_MEASURED, values, strict=True))


def leaf_rows(name: str, grades: FrameGrades) -> Iterator[Row]:
    for leaf in grades.leaves:
        yield (
            {"image": name, "leaf": leaf.id, "confidence": round(leaf.confidence, 3), "cut": int(leaf.cut)}
            | _measured(grades, leaf, leaf.lesion_count)
            | dict(zip(("left", "top", "width", "height"), leaf.box, strict=True))
        )


def image_row(name: str, grades: FrameGrades, position: tuple[float, float] | None) -> Row:
    row: Row = {"image": name, "status": grades.status.words, "width": grades.width, "height": grades.height}
    if grades.status.is_usable:
        row["leaves"] = len(grades.leaves)
    if grades.grade is not None:
        row |= _measured(grades, grades, sum(leaf.lesion_count for leaf in grades.leaves))
        row["advice"] = grades.profile.grades[grades.grade].advice
    if grades.detail:
        row["detail"] = grades.detail
    if position:
        row["latitude"], row["longitude"] = (round(degrees, 7) for degrees in position)
    return row


def unreadable_row(name: str, cause: object) -> Row:
    return {"image": name, "status": Status.UNREADABLE.words, "detail": str(cause)}
