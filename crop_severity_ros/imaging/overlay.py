"""Draws a result on its frame, for the node, the command line and the demo."""

from functools import lru_cache

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.grading.grades import FrameGrades, Status
from crop_severity_ros.grading.grid import UNKNOWN_GRADE
from crop_severity_ros.grading.segmentation import LESION, resize_labels

Colour = tuple[int, int, int]
# BGR. Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_GRADE_COLOUR_SCALE = np.array([(178, 114, 0), (233, 180, 86), (66, 228, 240), (0, 159, 230), (0, 60, 190)])
LESION_COLOUR: Colour = (255, 60, 255)
WHITE: Colour = (255, 255, 255)
DARK: Colour = (24, 24, 24)
UNKNOWN_COLOUR: Colour = (170, 170, 170)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAX_LABEL_COUNT, _STRIP_HEIGHT = 40, 128
_LESION_BLEND_MATRIX = np.column_stack([np.eye(3) / 2, np.array(LESION_COLOUR) // 2 - 0.25])  # Rounds down.
OVERLAY_SIDE_RANGE = (480, 1920)
"""A smaller or larger frame is drawn with its longer side at the nearer of these."""


@lru_cache
def get_grade_colours(count: int) -> tuple[Colour, ...]:
    positions = np.linspace(0, len(_GRADE_COLOUR_SCALE) - 1, count)
    channels = [
        np.interp(positions, range(len(_GRADE_COLOUR_SCALE)), channel).astype(int).tolist()
        for channel in _GRADE_COLOUR_SCALE.T
    ]
    return tuple(zip(*channels, strict=True))


@lru_cache(maxsize=2048)
def _render_label(text: str, height: int, swatch: Colour | None = None) -> Bytes:
    scale = height / 40
    inset = height if swatch else 3
    label = np.full((height, cv2.getTextSize(text, _FONT, scale, 1)[0][0] + inset + 4, 3), DARK, np.uint8)
    if swatch:
        label[height // 5 : -(height // 5), height // 5 : height - height // 5] = swatch
    return cv2.putText(label, text, (inset, round(height * 0.75)), _FONT, scale, WHITE, 1, cv2.LINE_AA)


def draw_label(image: Bytes, text: str, x: int, y: int, height: int, swatch: Colour | None = None) -> int:
    """Draws white text on a dark background, clamped to the image. Returns the label's width."""
    label = _render_label(text, height, swatch)[: image.shape[0], : image.shape[1]]
    x, y = min(max(x, 0), image.shape[1] - label.shape[1]), min(max(y, 0), image.shape[0] - label.shape[0])
    image[y : y + label.shape[0], x : x + label.shape[1]] = label
    return int(label.shape[1])


def format_percent(severity: float) -> str:
    """Rounded down, so that a severity just under a limit is not shown as on it."""
    digits = 2 if 0 < severity < 0.001 else 1
    return f"{np.floor(severity * 100 * 10**digits + 1e-9) / 10**digits:.{digits}f}%"


def _tint_lesions(image: Bytes, lesions: Bytes) -> None:
    """Blends only the bounding box of the lesions in each strip, which is usually small."""
    for top in range(0, len(image), _STRIP_HEIGHT):
        x, y, width, height = cv2.boundingRect(lesions[top : top + _STRIP_HEIGHT])
        if width:
            window = np.s_[top + y : top + y + height, x : x + width]
            cv2.copyTo(cv2.transform(image[window], _LESION_BLEND_MATRIX), lesions[window], image[window])


def _draw_leaves(image: Bytes, grades: FrameGrades, line_width: int, text_height: int) -> None:
    mask, ids = grades.maps
    height, width = image.shape[:2]
    _tint_lesions(image, resize_labels((mask == LESION).view(np.uint8), width, height))
    colours = get_grade_colours(len(grades.profile.grades))
    to_map = np.array([ids.shape[1] / grades.width, ids.shape[0] / grades.height])
    to_image = np.array([width / ids.shape[1], height / ids.shape[0]])
    labels: list[tuple[str, int, int]] = []
    for leaf in sorted(grades.leaves, key=lambda leaf: leaf.grade):
        (x, y), (box_width, box_height) = (np.reshape(leaf.box, (2, 2)) * to_map).astype(int).tolist()
        leaf_mask = (ids[y : y + box_height + 2, x : x + box_width + 2] == leaf.id).view(np.uint8)
        contours, _ = cv2.findContours(leaf_mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))
        outlines = [((cv2.approxPolyDP(contour, 0.9, True) + 0.5) * to_image).astype(np.int32) for contour in contours]
        cv2.polylines(image, outlines, True, colours[leaf.grade], line_width)
        moments = cv2.moments(leaf_mask)
        centroid = np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1) + (x, y)
        fits_label = leaf.leaf_pixels * (width / grades.width) ** 2 > (25 if leaf.grade == 0 else 2) * text_height**2
        if fits_label:
            x, y = (centroid * to_image - (text_height, text_height / 2)).astype(int).tolist()
            labels.append((format_percent(leaf.severity), x, y))
    for label, x, y in labels[-_MAX_LABEL_COUNT:]:
        draw_label(image, label, x, y, text_height)


def _hatch_cells(image: Bytes, is_hatched: Bools, spacing: int) -> None:
    height, width = image.shape[:2]
    lines = np.zeros((height, width), np.uint8)
    for x in range(-height, width, spacing):
        cv2.line(lines, (x, 0), (x + height, height), 1, max(spacing // 8, 1))
    image[(lines & resize_labels(is_hatched.view(np.uint8), width, height)).view(bool)] = UNKNOWN_COLOUR


def _draw_legend(image: Bytes, grades: FrameGrades, text_height: int, has_unknown_cells: bool) -> None:
    names = [f"{index} {grade.name}" for index, grade in enumerate(grades.profile.grades)]
    entries = [*zip(names, get_grade_colours(len(names)), strict=True), ("lesion", LESION_COLOUR)]
    if has_unknown_cells:
        entries.append(("unknown", UNKNOWN_COLOUR))
    x, y = 0, image.shape[0] - text_height
    for name, colour in entries:
        if x and x + _render_label(name, text_height, colour).shape[1] > image.shape[1]:
            x, y = 0, y - text_height
        x += draw_label(image, name, x, y, text_height, colour)


def draw_overlay(bgr: Bytes, grades: FrameGrades) -> Bytes:
    """A copy of the frame with leaf outlines coloured by grade, lesions, percentages, unknown cells and a legend."""
    scale = float(np.clip(max(bgr.shape[:2]), *OVERLAY_SIDE_RANGE)) / max(bgr.shape[:2])
    size = (max(round(bgr.shape[1] * scale), 1), max(round(bgr.shape[0] * scale), 1))
    image = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    text_height = max(max(size) // 45, 15)
    has_unknown_cells = False
    if grades.quality and grades.status.is_usable:
        is_unknown = grades.grid.grade == UNKNOWN_GRADE
        if has_unknown_cells := bool(is_unknown.any()):
            _hatch_cells(image, is_unknown, text_height // 2)
    if grades.grade is None:
        headline = "nothing to grade" if grades.status == Status.NO_LEAVES else f"not graded: {grades.status.words}"
    else:
        _draw_leaves(image, grades, max(max(size) // 400, 2), text_height)
        count = f"{len(grades.leaves)} {'leaf' if len(grades.leaves) == 1 else 'leaves'}"
        headline = f"{format_percent(grades.severity)} {grades.profile.grades[grades.grade].name}, {count}"
    draw_label(image, headline, 0, 0, round(text_height * 1.4))
    _draw_legend(image, grades, text_height, has_unknown_cells)
    return image
