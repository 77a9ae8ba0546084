"""A job's record as GeoJSON layers, a list of plants and a picture."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from shapely.geometry.base import BaseGeometry

from crop_severity_ros.apps.charts import hex_colours
from crop_severity_ros.apps.tables import Table
from crop_severity_ros.arrays import Floats
from crop_severity_ros.spraying.coverage import Coverage, Outcome
from crop_severity_ros.spraying.position import Plane

_OUTCOME_COLOURS = dict(
    zip(Outcome, ("#0072b2", "#56b4e9", "#009e73", "#d55e00", "#f0e442", "#eeeeee", "#555555"), strict=True)
)
_APART = 2.0
"""Between stretches of odometry that cannot be placed against each other, m."""


class FieldMap:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage, self._nowhere = coverage, Plane(0, 0)
        self._shapes = [(strip, shape) for strip in coverage.strips if (shape := strip.shape).area > 1e-6]
        by_frame: dict[object, list[BaseGeometry]] = {}
        for strip, shape in self._shapes:
            by_frame.setdefault(strip.frame, []).append(shape)
        self._shifts: dict[object, Floats] = {}
        self.centre: dict[str, float] | None = None
        top = 0.0
        for frame, shapes in sorted(by_frame.items(), key=lambda item: item[0] is not None):
            low, high = np.reshape(shapely.total_bounds(shapes), (2, 2))
            self._shifts[frame] = np.zeros(2) if frame is None else np.array([0, top]) - low
            top = high[1] + self._shifts[frame][1] + _APART
            if frame is None:
                middle = self._degrees(None, np.array([(low + high) / 2]))[0].round(6).tolist()
                self.centre = {"latitude": middle[1], "longitude": middle[0]}
        self.all_fixed = set(by_frame) <= {None}

    def _metres(self, frame: object, points: Floats) -> Floats:
        return points + self._shifts.get(frame, np.zeros(2))

    def _degrees(self, frame: object, points: Floats) -> Floats:
        plane = self._coverage.plane if frame is None else None
        return (plane or self._nowhere).degrees(self._metres(frame, points)).round(9)

    def _plants(self) -> Iterable[tuple[BaseGeometry, dict[str, Any]]]:
        for frame, plant in self._coverage.plants:
            where = plant.place[:2] if plant.place else self._degrees(frame, np.array([[plant.x, plant.y]]))[0]
            longitude, latitude = (round(each, 8) for each in plant.place[:2]) if plant.place else (None, None)
            yield (
                shapely.Point(where),
                {
                    "action": plant.action,
                    "grade": plant.grade,
                    "latitude": latitude,
                    "longitude": longitude,
                    "odom_x": round(plant.x, 2),
                    "odom_y": round(plant.y, 2),
                    "note": plant.note,
                },
            )

    def write_plants(self, path: Path) -> None:
        with Table(path, ("action", "grade", "latitude", "longitude", "odom_x", "odom_y", "note")) as table:
            for _, row in self._plants():
                table.add(row)

    def write_layers(self, folder: Path) -> None:
        layers: dict[str, list[tuple[BaseGeometry, dict[str, Any]]]] = {
            "severity": [],
            "dose": [],
            "plants": list(self._plants()),
        }
        for strip, shape in self._shapes:
            parts = shapely.MultiPolygon(list(shapely.get_parts(shape)))
            placed = shapely.orient_polygons(shapely.transform(parts, partial(self._degrees, strip.frame)))
            if strip.grade is not None:
                layers["severity"].append(
                    (placed, {"grade": strip.grade, "grade_name": self._coverage.header.grades[strip.grade]})
                )
            rate = round(strip.litres / shape.area * 1e4, 1)
            layers["dose"].append(
                (placed, {"outcome": strip.outcome.value, "due_l_ha": strip.due_l_ha, "rate_l_ha": rate})
            )
        for name, items in layers.items():
            features = [
                {"type": "Feature", "geometry": shape.__geo_interface__, "properties": facts} for shape, facts in items
            ]
            (folder / f"{name}.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))

    def draw(self, path: Path) -> None:
        names = self._coverage.header.grades
        colours = hex_colours(len(names))
        strips = [strip for strip, _ in self._shapes]
        rings = [self._metres(strip.frame, shapely.get_coordinates(shape)) for strip, shape in self._shapes]
        panels = {
            "Worst grade under each nozzle": (
                ["#eeeeee" if strip.grade is None else colours[strip.grade] for strip in strips],
                {"no leaf seen": "#eeeeee"} | dict(zip(names, colours, strict=True)),
            ),
            "Treatment": (
                [_OUTCOME_COLOURS[strip.outcome] for strip in strips],
                {outcome.value: colour for outcome, colour in _OUTCOME_COLOURS.items()},
            ),
        }
        figure = Figure((14, 10), layout="constrained")
        for axes, (title, (faces, legend)) in zip(figure.subplots(2), panels.items(), strict=True):
            axes.add_collection(PolyCollection(rings, facecolors=faces, edgecolors=faces, linewidths=0.2))
            axes.set_aspect("equal", "datalim")
            axes.autoscale_view()
            axes.set(title=title, xlabel="East (m)" if self.centre else "m", ylabel="North (m)" if self.centre else "m")
            keys = [
                Patch(facecolor=colour, edgecolor="grey", label=name.replace("$", r"\$"))
                for name, colour in legend.items()
            ]
            axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
        figure.savefig(path, dpi=110, metadata={"Software": None})
