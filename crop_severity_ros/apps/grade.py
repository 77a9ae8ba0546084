"""crop-severity grade"""

import heapq
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from posixpath import dirname

import cv2
from tqdm import tqdm

from crop_severity_ros.apps.ahead import results_of
from crop_severity_ros.apps.recordings import Film, is_recording, open_recording
from crop_severity_ros.apps.results import REPORT, WORKBOOK, Results
from crop_severity_ros.apps.rows import Row, Settings, image_row, leaf_rows, unreadable_row
from crop_severity_ros.apps.shots import Shot, named_photos, photo_shot
from crop_severity_ros.apps.tables import printable
from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.formats.labelme import format_annotation
from crop_severity_ros.perception import FrameGrades, Grader, InputError, Status, draw_overlay

Maker = Callable[[Bytes, FrameGrades], bytes]
_WORST_SHOWN = 8


def _encoded(suffix: str, picture: Bytes) -> bytes:
    return cv2.imencode(suffix, picture)[1].tobytes()


def _files(options: Namespace, shot: Shot) -> dict[Path, Maker]:
    name = shot.name
    files: dict[str, Maker] = {}
    if options.masks:
        files[f"masks/{name}.png"] = lambda _, grades: _encoded(".png", grades.mask)
        files[f"leaves/{name}.png"] = lambda _, grades: _encoded(".png", grades.leaf_ids)
    if options.overlays:
        files[f"overlays/{name}.jpg"] = lambda bgr, grades: _encoded(
            ".jpg", draw_overlay(shot.drawable(bgr, grades), grades)
        )
    if options.labelme:
        files[f"labelme/{name}.jpg"] = lambda bgr, grades: _encoded(".jpg", shot.whole(bgr, grades))
        files[f"labelme/{name}.json"] = lambda _, grades: format_annotation(grades, f"{Path(name).name}.jpg").encode()
    return {options.out / below: make for below, make in files.items()}


@dataclass(frozen=True)
class _Outcome:
    """What is left to write of one shot."""

    status: Status
    film: Film | None
    row: Row | None = None
    leaves: Iterable[Row] = ()
    files: dict[Path, bytes] = field(default_factory=dict)
    overlay: Bytes | None = None


class Batch:
    def __init__(self, options: Namespace) -> None:
        self._options, self._given = options, named_photos(options.photos)
        self._names = set(map(printable, self._given))
        paths = ((name, Path(path)) for name, path in self._given.items())
        self._recordings = {name: open_recording(name, at, options.topic) for name, at in paths if is_recording(at)}
        self.grader = Grader(options.profile, options.model, options.device)
        self.settings = Settings.of(self.grader, options.subject)
        self.results = Results(options.out, self.settings)

    def _is_given(self, name: str) -> bool:
        return name in self._names or dirname(name) in self._names

    def _shots(self, name: str) -> Iterator[Shot]:
        recording = self._recordings.get(name)
        return recording.shots() if recording else iter([photo_shot(name, Path(self._given[name]))])

    def _grade(self, shot: Shot, film: Film | None) -> _Outcome:
        options, earlier = self._options, self.results.earlier(shot.name)
        # A file that is there stays: outlines may have been corrected since.
        files = {path: make for path, make in _files(options, shot).items() if not path.exists()}
        if earlier and earlier[0] == shot.hash and not files and not film:
            return _Outcome(earlier[1], film)
        facts = {"photo_hash": shot.hash, "time": shot.time}
        try:
            bgr, grades = shot.graded(self.grader, options.subject)
            if earlier and earlier[0] != shot.hash:
                raise InputError(f"{options.out} has the result of a different photo by this name; give another --out")
        except InputError as error:
            tqdm.write(printable(f"{shot.name}: {error}"), sys.stderr)
            return _Outcome(Status.UNREADABLE, film, None if earlier else unreadable_row(shot.name, error) | facts)
        return _Outcome(
            grades.status,
            film,
            None if earlier else image_row(shot.name, grades, shot.position()) | facts,
            leaf_rows(shot.name, grades),
            {path: make(bgr, grades) for path, make in files.items()},
            draw_overlay(bgr, grades) if film else None,
        )

    def _jobs(self) -> Iterator[Callable[[], _Outcome]]:
        for name in self._given:
            video, film = self._options.out / f"overlays/{name}.mp4", None
            if self._options.video and name in self._recordings and not video.exists():
                film = Film(video, self._recordings[name].rate)
            yield from (partial(self._grade, shot, film) for shot in self._shots(name))

    def _write(self, outcome: _Outcome) -> None:
        for path, content in outcome.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            (unfinished := path.with_name(".partial")).write_bytes(content)
            unfinished.replace(path)
        if outcome.film and outcome.overlay is not None:
            outcome.film.add(outcome.overlay)
        if outcome.row:
            self.results.add(outcome.row, outcome.leaves)

    def grade(self) -> Counter[Status]:
        counts = Counter[Status]()
        total = len(self._given) + sum(each.frames - 1 for each in self._recordings.values())
        progress = tqdm(total=total, unit="photo", mininterval=0.1 if sys.stderr.isatty() else 5)
        with closing(self.results.open(self._is_given)), progress:
            for film, outcomes in groupby(results_of(self._jobs()), lambda outcome: outcome.film):
                for outcome in outcomes:
                    self._write(outcome)
                    counts[outcome.status] += 1
                    progress.update()
                if film:
                    film.finish()
        return counts

    def worst(self) -> Iterator[tuple[Row, Bytes, Bytes]]:
        """Of the photos given to this run, since those of earlier runs may be gone."""
        diseased = (row for row in self.results.images() if row["severity"] and self._is_given(row["image"]))
        rows = {row["image"]: row for row in heapq.nlargest(_WORST_SHOWN, diseased, lambda row: row["severity"])}
        wanted = {*rows, *map(dirname, rows)}
        for shot in (shot for name in self._given if printable(name) in wanted for shot in self._shots(name)):
            if (row := rows.get(printable(shot.name))) and row["photo_hash"] == shot.hash:
                bgr, grades = shot.graded(self.grader, self._options.subject)
                yield row, bgr, draw_overlay(bgr, grades)


def run(options: Namespace) -> int:
    batch = Batch(options)
    grader, results = batch.grader, batch.results
    print(
        f"Grading by profile {grader.profile.name} with model {grader.model.name} on {grader.device}", file=sys.stderr
    )
    counts, written = batch.grade(), ["images.csv", "leaves.csv"]
    if options.xlsx:
        from crop_severity_ros.apps.workbook import write_workbook

        write_workbook(options.out / WORKBOOK, results.images, results.leaves, grader.profile, batch.settings)
        written.append(WORKBOOK)
    if options.report:
        from crop_severity_ros.apps.grade_report import write_report

        write_report(options.out / REPORT, results, grader.profile, batch.settings, batch.worst())
        written.append(REPORT)
    tally = ", ".join(f"{count} {status.words}" for status, count in sorted(counts.items()))
    print(f"{tally}; wrote {', '.join(written)} in {options.out}")
    return 1 if counts[Status.UNREADABLE] else 0
