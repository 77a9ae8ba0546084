"""Reads records into strips of ground, each with what happened to it."""

import enum
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from crop_severity_ros.arrays import Floats
from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.position import Place, Plane
from crop_severity_ros.spraying.record import Confirmation, FlaggedPlant, Header, Span, read_record, record_files
from crop_severity_ros.spraying.state import State
from crop_severity_ros.spraying.treated import swaths
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE, UNSEEN


class Outcome(enum.Enum):
    """Ground that was passed twice counts once, as the first of these that applies."""

    CONFIRMED = "sprayed, confirmed by feedback"
    COMMANDED = "sprayed, only commanded"
    EARLIER = "treated earlier in the job"
    MISSED = "due but missed"
    MARKED = "marked to scout or remove"
    CLEAN = "seen clean"
    UNSEEN = "never seen"


@dataclass
class Strip:
    """What one nozzle passed over while nothing changed."""

    frame: object
    """None for the job's plane on the Earth; otherwise it names one unbroken stretch of odometry."""
    outcome: Outcome
    grade: int | None
    due_l_ha: float
    short: bool
    edges: list[Floats] = field(default_factory=list)
    """From start to end, the left and right corner."""
    litres: float = 0.0

    @property
    def shape(self) -> BaseGeometry:
        edges = np.array(self.edges)
        return shapely.make_valid(
            shapely.Polygon([*edges[:, 0], *edges[::-1, 1]]), method="structure", keep_collapsed=False
        )


def _confirmed(path: Path) -> tuple[list[int], list[int]]:
    """The starts and ends of the ranges of confirmed commands."""
    starts: list[int] = []
    ends: list[int] = []
    for first, last in sorted(each.sequence for each in read_record(path) if isinstance(each, Confirmation)):
        if ends and first <= ends[-1] + 1:
            ends[-1] = max(ends[-1], last)
        else:
            starts.append(first)
            ends.append(last)
    return starts, ends


def _outcome(header: Header, span: Span, nozzle: int, confirmed: bool) -> Outcome:
    level = span.level[nozzle]
    if span.litres[nozzle]:
        return Outcome.CONFIRMED if confirmed else Outcome.COMMANDED
    if span.due_l_ha[nozzle]:
        return Outcome.EARLIER if span.state[nozzle] == State.ALREADY_TREATED else Outcome.MISSED
    if level == UNSEEN:
        return Outcome.UNSEEN
    return (
        Outcome.MARKED if level >= FIRST_GRADE and header.actions[level - FIRST_GRADE] != "nothing" else Outcome.CLEAN
    )


class Coverage:
    """One job, or one run of it, with one product."""

    def __init__(self, record: Path) -> None:
        self.strips: list[Strip] = []
        self.plants: list[tuple[object, FlaggedPlant]] = []
        self.plane: Plane | None = None
        self.times: list[float] = []
        """When spraying first began and last ended."""
        self.test_litres = 0.0
        headers = [(path, next(read_record(path), None)) for path in record_files(record)]
        runs = [(path, header) for path, header in headers if isinstance(header, Header)]
        if not runs:
            raise InputError(f"{record}: holds no record; give one job's folder, or one of its .jsonl files")
        self.header = runs[0][1]
        for path, header in runs:
            if (header.product, header.grades) != (self.header.product, self.header.grades):
                raise InputError(f"{path} has another product or profile than {runs[0][0].name}; summarise them apart")
            self.strips += self._read(path, header)

    def _on_plane(self, place: Place) -> Plane:
        self.plane = self.plane or Plane(place.longitude, place.latitude)
        return self.plane

    def _read(self, path: Path, header: Header) -> Iterator[Strip]:
        starts, ends = _confirmed(path)
        open_strips: dict[int, Strip] = {}
        ended_at = None
        for entry in read_record(path):
            if isinstance(entry, FlaggedPlant):
                self.plants.append((None if entry.place else (path.name, entry.track), entry))
            if not isinstance(entry, Span):
                continue
            frame = None if entry.places else (path.name, entry.track)
            poses = [self._on_plane(each).pose(each) for each in entry.places] if entry.places else entry.poses
            corners = swaths(header.boom, *poses)
            ahead = swaths(header.boom, *entry.poses)
            along, across = (ahead[:, 1:3] - ahead[:, [0, 3]]).sum(axis=1), ahead[:, 0] - ahead[:, 3]
            forward = along[:, 0] * across[:, 1] > along[:, 1] * across[:, 0]
            at = bisect_right(starts, entry.sequence[0]) - 1
            confirmed = at >= 0 and entry.sequence[1] <= ends[at]
            before, open_strips = open_strips if ended_at == (frame, entry.poses[0]) else {}, {}
            ended_at = (frame, entry.poses[1])
            for nozzle, litres in enumerate(entry.litres):
                if entry.state[nozzle] == State.TESTING:
                    self.test_litres += litres
                elif forward[nozzle] or litres:
                    grade = entry.level[nozzle] - FIRST_GRADE if entry.level[nozzle] >= FIRST_GRADE else None
                    short = entry.state[nozzle] == State.SPRAYING_SHORT
                    kind = (_outcome(header, entry, nozzle, confirmed), grade, entry.due_l_ha[nozzle], short)
                    strip = before.get(nozzle)
                    if strip is None or (strip.outcome, strip.grade, strip.due_l_ha, strip.short) != kind:
                        strip = Strip(frame, *kind, [strip.edges[-1] if strip else corners[nozzle, [0, 3]]])
                        yield strip
                    strip.edges.append(corners[nozzle, 1:3])
                    strip.litres += litres
                    open_strips[nozzle] = strip
                    if litres:
                        self.times = [min([entry.time[0], *self.times]), max([entry.time[1], *self.times])]

    def areas(self) -> dict[Outcome, float]:
        """In square metres."""
        shapes: dict[object, dict[Outcome, list[BaseGeometry]]] = {}
        for strip in self.strips:
            shapes.setdefault(strip.frame, {}).setdefault(strip.outcome, []).append(strip.shape)
        areas = dict.fromkeys(Outcome, 0.0)
        for by_outcome in shapes.values():
            counted: BaseGeometry = shapely.Polygon()
            for outcome in Outcome:
                both = shapely.union_all([counted, *by_outcome.get(outcome, [])])
                areas[outcome] += max(both.area - counted.area, 0)
                counted = both
        return areas
