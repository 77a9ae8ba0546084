"""The open photos, the grader, and the work on them. It holds no widget."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from crop_severity_ros.apps.desktop.photo import Outcome, Photo, grade_file
from crop_severity_ros.apps.desktop.table import PhotoTable
from crop_severity_ros.apps.desktop.work import Job, Worker
from crop_severity_ros.apps.rows import Settings
from crop_severity_ros.apps.shots import named_photos
from crop_severity_ros.apps.workbook import write_workbook
from crop_severity_ros.perception import Grader


class Session(QObject):
    failed = Signal(str)
    changed = Signal()
    grader_changed = Signal()
    shown = Signal(object, object)
    """A Photo and its whole Outcome."""
    progressed = Signal(int, int)
    """Photos done and to do; equal when there is no more work."""
    exported = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.table = PhotoTable()
        self.grader: Grader | None = None
        self.choice = ("", "")
        self.unsaved = False
        """Leaves have been left out, or taken back, since the last export."""
        self._given: list[Path] = []
        self._loading, self._viewing, self._grading, self._exporting = self._workers = [Worker() for _ in range(4)]
        for worker in self._workers:
            worker.failed.connect(self.failed)
        self._grading.failed.connect(self.cancel)

    def choose(self, profile: str, model: str) -> None:
        self._loading.start(lambda job: job.then(self._use, Grader(profile, model), (profile, model)))

    def _use(self, grader: Grader, choice: tuple[str, str]) -> None:
        """Results of two graders are never mixed."""
        self.cancel()
        self._viewing.cancel()
        self.grader, self.choice, self.unsaved = grader, choice, False
        for photo in self.table.photos:
            photo.take(None)
        self.grader_changed.emit()
        self.changed.emit()

    def add(self, paths: list[Path]) -> None:
        self._given = [path for path in self._given if path.exists()]
        names, known = named_photos(self._given + paths), {str(photo.path): photo for photo in self.table.photos}
        self._given += paths
        for name, path in names.items():
            known.setdefault(path, Photo(name, Path(path))).name = name
        self.table.fill(list(known.values()))
        self.changed.emit()

    def clear(self) -> None:
        self.cancel()
        self._viewing.cancel()
        self._given, self.unsaved = [], False
        self.table.fill([])
        self.changed.emit()

    def show(self, photo: Photo) -> None:
        """Grades it anew, so that no picture or mask need be kept."""
        if grader := self.grader:
            self._viewing.start(lambda job: job.then(self._show, photo, grade_file(grader, photo.path, to_show=True)))

    def _show(self, photo: Photo, outcome: Outcome) -> None:
        self._keep(photo, outcome)
        self.shown.emit(photo, outcome)

    def _keep(self, photo: Photo, outcome: Outcome) -> None:
        photo.take(outcome)
        self.changed.emit()

    def grade_all(self) -> None:
        grader, waiting = self.grader, [photo for photo in self.table.photos if not photo.grades]

        def grade(job: Job) -> None:
            for done, photo in enumerate(waiting, 1):
                if job.cancelled.is_set() or grader is None:
                    return
                job.then(self._keep, photo, grade_file(grader, photo.path).figures_only())
                job.then(self.progressed.emit, done, len(waiting))

        self.progressed.emit(0, len(waiting))
        self._grading.start(grade)

    def cancel(self) -> None:
        self._grading.cancel()
        self.progressed.emit(0, 0)

    def toggle(self, photo: Photo, leaf: int) -> None:
        photo.left_out ^= {leaf}
        self.unsaved = True
        self.changed.emit()

    def leaves_by_grade(self) -> Counter[int]:
        return Counter(leaf.grade for photo in self.table.photos if (grades := photo.grades) for leaf in grades.leaves)

    def export(self, path: Path) -> None:
        grader = self.grader
        photos = [Photo(each.name, each.path, each.outcome, set(each.left_out)) for each in self.table.photos]

        def write(job: Job) -> None:
            if grader:
                write_workbook(
                    path,
                    lambda: (photo.row for photo in photos),
                    lambda: (leaf for photo in photos for leaf in photo.leaves),
                    grader.profile,
                    Settings.of(grader, "all"),
                )
                job.then(self._saved, path, {photo.path: photo.left_out for photo in photos})

        self._exporting.start(write)

    def _saved(self, path: Path, left_out: dict[Path, set[int]]) -> None:
        self.unsaved = any(photo.left_out != left_out.get(photo.path, set()) for photo in self.table.photos)
        self.exported.emit(path)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
