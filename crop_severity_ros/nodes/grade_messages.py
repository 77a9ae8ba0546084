"""Grades to FrameSeverity, and FrameSeverity to what the sprayer takes."""

import math

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header

from crop_severity_ros.grading.grades import FrameGrades, LeafGrade, ModelName, Status
from crop_severity_ros.grading.grid import NO_GRADE, encode_fraction
from crop_severity_ros.grading.profile import Profile
from crop_severity_ros.msg import FrameSeverity, FrameSeverityStart, LeafSeverity, SeverityGrid
from crop_severity_ros.nodes.images import byte_array
from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.spraying.camera_feed import Sighting

_LARGEST_GRID = 256 * 256


def ungraded_message(header: Header, profile: Profile, model: ModelName, status: Status, detail: str) -> FrameSeverity:
    return FrameSeverity(
        header=header,
        profile=profile.name,
        profile_hash=profile.hash,
        model=model.name,
        model_hash=model.hash,
        status=status.value,
        detail=detail,
        severity=math.nan,
        grade=NO_GRADE,
    )


def _leaf_message(leaf: LeafGrade) -> LeafSeverity:
    x, y, width, height = leaf.box
    return LeafSeverity(
        **leaf._asdict() | {"box": RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)}
    )


def severity_message(header: Header, grades: FrameGrades, checksum: int) -> FrameSeverity:
    message = ungraded_message(
        header, grades.profile, grades.model, grades.status, grades.detail or grades.status.words
    )
    message.width, message.height, message.picture_checksum = grades.width, grades.height, checksum
    if grades.grade is not None:
        message.severity, message.grade = grades.severity, grades.grade
        message.leaves = [_leaf_message(leaf) for leaf in grades.leaves]
    if grades.status.is_usable:
        grid = grades.grid
        message.grid = SeverityGrid(
            rows=grid.grade.shape[0],
            columns=grid.grade.shape[1],
            canopy=byte_array(encode_fraction(grid.canopy)),
            lesion=byte_array(encode_fraction(grid.lesion)),
            severity=byte_array(grid.severity, "f"),
            grade=byte_array(grid.grade, "b"),
        )
    return message


def sighting(serialised: bytes) -> Sighting:
    """From a FrameSeverity. A grid whose arrays do not fit its size becomes an empty one."""
    message = deserialize_message(serialised, FrameSeverityStart)
    grid = message.grid
    whole = len(grid.canopy) == len(grid.grade) == grid.rows * grid.columns <= _LARGEST_GRID
    shape = (grid.rows, grid.columns) if whole else (0, 0)
    return Sighting(
        seconds(message.header.stamp),
        Status(message.status) if message.status <= max(Status) else Status.UNKNOWN,
        message.profile,
        message.profile_hash,
        (message.width, message.height),
        np.array(grid.canopy[: math.prod(shape)], np.uint8).reshape(shape),
        np.array(grid.grade[: math.prod(shape)], np.int8).reshape(shape),
        message.picture_checksum,
    )
