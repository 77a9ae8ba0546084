"""LabelMe's JSON files."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from crop_severity_ros.arrays import Bools, Integers
from crop_severity_ros.datasets.ground_truth import GroundTruth, ImageShape, check_label_shape, create_ground_truth
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.documents import read_json
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import FrameGrades
from crop_severity_ros.grading.segmentation import LESION, find_adjacent_leaves

_MAX_COORDINATE = 30_000


class Shape(BaseModel):
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: Literal["polygon", "rectangle", "circle"] | None = None
    group_id: int | None = None

    def rasterize(self, height: int, width: int) -> Bools:
        canvas = np.zeros((height, width), np.uint8)
        points = np.round(np.clip(self.points, -_MAX_COORDINATE, _MAX_COORDINATE)).astype(np.int32)
        if self.shape_type == "rectangle":
            cv2.rectangle(canvas, points.min(0).tolist(), points.max(0).tolist(), 1, cv2.FILLED)
        elif self.shape_type == "circle":
            cv2.circle(canvas, points[0].tolist(), round(float(np.hypot(*(points[-1] - points[0])))), 1, cv2.FILLED)
        else:
            cv2.fillPoly(canvas, [points], 1)
        return canvas > 0


class Annotation(BaseModel):
    shapes: list[Shape]
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")


def read_annotation(path: Path) -> Annotation:
    return read_json(path, Annotation, max_bytes=256 << 20)


def rasterize_shapes(shapes: Iterable[Shape], size: ImageShape, label_mapping: LabelMapping) -> GroundTruth:
    ids, lesion, diseased = np.zeros(size, np.uint16), np.zeros(size, bool), set()
    numbers: dict[object, int] = {}
    for index, shape in enumerate(shapes):
        role = label_mapping.get_role(shape.label)
        if role == "lesion":
            lesion |= shape.rasterize(*size)
        elif role != "ignore":
            number = numbers.setdefault(
                index if shape.group_id is None else ("group", shape.group_id), len(numbers) + 1
            )
            ids[shape.rasterize(*size)] = number
            diseased |= {number} if role == "diseased-leaf" else set()
    if lesion.any() and not numbers:
        raise InputError("it has lesions but no leaf; outline the leaves too, or severity has no denominator")
    # Where healthy tissue is outlined around its lesions, each lesion joins the leaf that it touches most.
    for window, component, leaf in find_adjacent_leaves(ids, lesion):
        ids[window][component] = leaf or ids.max() + 1
    return create_ground_truth(ids, lesion, np.isin(ids, list(diseased - set(np.unique(ids[lesion]).tolist()))))


def read_labelme_labels(path: Path, size: ImageShape, label_mapping: LabelMapping) -> GroundTruth:
    annotation = read_annotation(path)
    check_label_shape((annotation.height or size[0], annotation.width or size[1]), size)
    return rasterize_shapes(annotation.shapes, size, label_mapping)


def _extract_polygons(area: Bools, offset: tuple[int, int] = (0, 0)) -> Iterator[Integers]:
    """Yields one polygon per component. LabelMe has no holes, so a zero-width cut joins each to its outline."""
    contours, hierarchy = cv2.findContours(
        area.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=offset
    )
    tolerance = max(area.shape) / 1000
    rings = [
        cv2.approxPolyDP(contour, min(max(tolerance, 0.7), cv2.arcLength(contour, True) / 40), True)[:, 0]
        for contour in contours
    ]
    for index, ring in enumerate(rings):
        if hierarchy[0, index, 3] < 0:
            for hole in (rings[inner] for inner in np.flatnonzero(hierarchy[0, :, 3] == index)):
                index_on_ring = int(np.linalg.norm(ring - hole[0], axis=1).argmin())
                ring = np.concatenate([ring[: index_on_ring + 1], hole, hole[:1], ring[index_on_ring:]])
            if len(ring) > 2:
                yield ring


def format_annotation(grades: FrameGrades, photo_name: str) -> str:
    """Returns the model's leaves and lesions as a LabelMe document."""
    outlines: list[tuple[str, int | None, Integers]] = []
    for leaf in grades.leaves:
        x, y, width, height = leaf.box
        area = grades.leaf_ids[y : y + height, x : x + width] == leaf.id
        outlines += [("leaf", leaf.id, ring) for ring in _extract_polygons(area, (x, y))]
    outlines += [("lesion", None, ring) for ring in _extract_polygons(grades.mask == LESION)]
    shapes = [
        {"label": label, "points": ring.tolist(), "group_id": group, "shape_type": "polygon", "flags": {}}
        for label, group, ring in outlines
    ]
    return json.dumps(
        {
            "version": "5.5.0",
            "flags": {"model-labelled": True},
            "shapes": shapes,
            "imagePath": photo_name,
            "imageData": None,
            "imageHeight": grades.height,
            "imageWidth": grades.width,
        }
    )
