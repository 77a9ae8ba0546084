"""Pixels to grades."""

from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import FrameGrades, LeafGrade, Status
from crop_severity_ros.imaging.overlay import draw_overlay
from crop_severity_ros.perception.grader import Grader

__all__ = ["FrameGrades", "Grader", "InputError", "LeafGrade", "Status", "draw_overlay"]
