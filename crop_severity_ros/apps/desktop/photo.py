"""One open photo and what is known of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from crop_severity_ros.apps.rows import Row, image_row, leaf_rows, unreadable_row
from crop_severity_ros.apps.shots import photo_shot
from crop_severity_ros.arrays import Bytes
from crop_severity_ros.perception import FrameGrades, Grader, InputError


@dataclass(frozen=True)
class Outcome:
    photo_hash: str
    grades: FrameGrades | None = None
    position: tuple[float, float] | None = None
    fault: str = ""
    bgr: Bytes | None = None

    def figures_only(self) -> "Outcome":
        """Without picture and maps, so that thousands can be kept."""
        if self.grades is None:
            return self
        nothing = np.zeros((0, 0), bool)
        found = replace(self.grades.segmentation, leaf_ids=nothing, lesion=nothing)
        return replace(self, grades=replace(self.grades, segmentation=found), bgr=None)


def grade_file(grader: Grader, path: Path, to_show: bool = False) -> Outcome:
    shot = photo_shot(path.name, path)
    try:
        bgr, grades = shot.graded(grader)
        return Outcome(shot.hash, grades, shot.position(), bgr=shot.whole(bgr, grades) if to_show else None)
    except InputError as error:
        return Outcome(shot.hash, fault=str(error))


@dataclass(eq=False)
class Photo:
    name: str
    path: Path
    outcome: Outcome | None = None
    left_out: set[int] = field(default_factory=set)

    def take(self, outcome: Outcome | None) -> None:
        if not (outcome and self.outcome and outcome.photo_hash == self.outcome.photo_hash):
            self.left_out.clear()
        self.outcome = outcome and outcome.figures_only()

    @property
    def grades(self) -> FrameGrades | None:
        grades = self.outcome.grades if self.outcome else None
        return grades.exclude_leaves(self.left_out) if grades and self.left_out else grades

    @property
    def row(self) -> Row:
        if self.outcome is None:
            return {"image": self.name, "status": "not graded yet"}
        grades, facts = self.grades, {"photo_hash": self.outcome.photo_hash}
        if grades is None:
            return unreadable_row(self.name, self.outcome.fault) | facts
        if self.left_out:
            facts["detail"] = f"leaves left out: {', '.join(map(str, sorted(self.left_out)))}"
        return image_row(self.name, grades, self.outcome.position) | facts

    @property
    def leaves(self) -> list[Row]:
        return list(leaf_rows(self.name, grades)) if (grades := self.grades) else []
