"""YOLO segmentation labels."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from crop_severity_ros.datasets.formats.labelme import Shape, rasterize_shapes
from crop_severity_ros.datasets.ground_truth import GroundTruth, ImageShape
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import read_file_bytes


def read_yolo_labels(
    path: Path, size: ImageShape, label_mapping: LabelMapping, names: Mapping[int, str]
) -> GroundTruth:
    shapes = []
    for number, line in enumerate(read_file_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if fields := line.split():
            try:
                class_id, points = int(fields[0]), np.array(fields[1:], float).reshape(-1, 2)
            except ValueError:
                raise InputError(f"line {number} is not a class number followed by x y pairs") from None
            if len(points) < 3 or not (np.abs(points - 0.5) <= 0.55).all():
                raise InputError(f"line {number} is not an outline from 0 to 1; boxes cannot give an area")
            shapes.append(Shape(label=names.get(class_id, str(class_id)), points=(points * size[::-1]).tolist()))
    return rasterize_shapes(shapes, size, label_mapping)
