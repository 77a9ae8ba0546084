"""The demo's GIF: the overlay, and beneath it the ground scrolling past the boom."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.imaging.decoding import decode_reduced
from crop_severity_ros.imaging.overlay import DARK, WHITE, draw_label
from crop_severity_ros.nodes.demo.report import DemoReporter
from crop_severity_ros.simulation.machine import CAMERA, RIG
from crop_severity_ros.simulation.plant_outcomes import (
    DISEASED,
    HEALTHY,
    PlantOutcome,
    categorise_plant,
    count_outcomes,
    format_outcomes,
)
from crop_severity_ros.spraying.policy import Policy

_WIDTH = 560
_PIXELS_PER_METRE = _WIDTH / CAMERA.swath
_OVERLAY_HEIGHT = round(_WIDTH * CAMERA.height / CAMERA.width)
_HEADLINE_HEIGHT, _LEGEND_HEIGHT, _TEXT_HEIGHT = 20, 14, 20
_BOOM_ROW = round(CAMERA.x * _PIXELS_PER_METRE + _OVERLAY_HEIGHT / 2)
_HEIGHT = _BOOM_ROW + 200
_SPRAY_COLOUR, _ERROR_COLOUR = (255, 215, 60), (0, 60, 230)
_LANE_BORDERS = np.rint(
    _WIDTH / 2 + (np.arange(RIG.boom.nozzles + 1) - RIG.boom.nozzles / 2) * RIG.boom.spacing * _PIXELS_PER_METRE
).astype(int)
_LAST_FRAME_SECONDS = 2.0


def _draw_spray(frame: Bytes, duties_by_row: Floats) -> None:
    """`duties_by_row` starts at the boom's row."""
    ground = frame[_BOOM_ROW:, _LANE_BORDERS[0] : _LANE_BORDERS[-1]]
    is_wet = np.repeat(duties_by_row > 0, np.diff(_LANE_BORDERS), axis=1)
    ground[is_wet] = ground[is_wet] * 0.6 + np.array(_SPRAY_COLOUR) * 0.4
    cv2.rectangle(frame, (_LANE_BORDERS[0], _BOOM_ROW - 5), (_LANE_BORDERS[-1], _BOOM_ROW + 5), DARK, cv2.FILLED)
    for left, right, duty in zip(_LANE_BORDERS, _LANE_BORDERS[1:], duties_by_row[0].tolist(), strict=False):
        middle = int(left + right) // 2
        if duty:
            fan = np.array([(middle, _BOOM_ROW), (left, _BOOM_ROW + 30), (right, _BOOM_ROW + 30)])
            cv2.fillConvexPoly(frame, fan, _SPRAY_COLOUR)
            draw_label(frame, f"{duty:.0%}", middle - 20, _BOOM_ROW - 32, _TEXT_HEIGHT)
        cv2.circle(frame, (middle, _BOOM_ROW), 8, _SPRAY_COLOUR if duty else WHITE, cv2.FILLED, cv2.LINE_AA)


def _draw_outcomes(frame: Bytes, outcomes: list[PlantOutcome], boom_x: float, policy: Policy) -> None:
    """Labels the plants behind the boom with their ground truth, and adds the counts so far."""
    passed_outcomes = [outcome for outcome in outcomes if outcome.plant.x < boom_x]
    for plant, is_sprayed in passed_outcomes:
        row = _BOOM_ROW + round((boom_x - plant.x) * _PIXELS_PER_METRE)
        category = categorise_plant(plant, policy)
        if _BOOM_ROW + _TEXT_HEIGHT < row < _HEIGHT - 3 * _TEXT_HEIGHT and category in (HEALTHY, DISEASED):
            text = f"{category}: {'sprayed' if is_sprayed else 'spared'}"
            swatch = None if is_sprayed == (category == DISEASED) else _ERROR_COLOUR
            draw_label(frame, text, round(_WIDTH / 2 - plant.offset * _PIXELS_PER_METRE) - 65, row, 18, swatch)
    for index, line in enumerate(reversed(format_outcomes(count_outcomes(passed_outcomes, policy)))):
        draw_label(frame, line, 0, _HEIGHT - (index + 1) * _TEXT_HEIGHT, _TEXT_HEIGHT)


def write_animation(reporter: DemoReporter, path: Path) -> None:
    (spray_x, duties), outcomes = reporter.compute_spray_track(), reporter.score_passed_plants()
    stamps = np.array([stamp for stamp, _ in reporter.overlays])
    boom_positions = reporter.interpolate_x(stamps)
    scroll_rows = np.rint(boom_positions * _PIXELS_PER_METRE).astype(int)
    shifts = np.diff(scroll_rows, prepend=scroll_rows[0]).clip(0, _HEIGHT)
    ground, frames = np.full((_HEIGHT, _WIDTH, 3), DARK, np.uint8), []
    for (_, jpeg), boom_x, shift in zip(reporter.overlays, boom_positions.tolist(), shifts.tolist(), strict=True):
        overlay = cv2.resize(decode_reduced(jpeg, _WIDTH)[0], (_WIDTH, _OVERLAY_HEIGHT), interpolation=cv2.INTER_AREA)
        ground[shift:] = ground[: _HEIGHT - shift].copy()
        rows_without_text = slice(_HEADLINE_HEIGHT, _OVERLAY_HEIGHT - _LEGEND_HEIGHT)
        ground[rows_without_text] = overlay[rows_without_text]
        frame = cv2.convertScaleAbs(ground, alpha=0.75)
        frame[:_OVERLAY_HEIGHT] = overlay
        command_counts = np.searchsorted(spray_x, boom_x - np.arange(_HEIGHT - _BOOM_ROW) / _PIXELS_PER_METRE)
        _draw_spray(frame, duties[np.maximum(command_counts - 1, 0)] * (command_counts > 0)[:, None])
        _draw_outcomes(frame, outcomes, boom_x, reporter.policy)
        frames.append(Image.fromarray(frame[..., ::-1]).quantize(128, Image.Quantize.FASTOCTREE))
    durations_ms = (1000 * np.append(np.diff(stamps), _LAST_FRAME_SECONDS)).astype(int).tolist()
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations_ms, loop=0)
