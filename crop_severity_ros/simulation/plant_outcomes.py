"""Which plants were sprayed, against the ground truth."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crop_severity_ros.arrays import Bools, Floats
from crop_severity_ros.simulation.field import Plant
from crop_severity_ros.spraying.policy import Policy

MAX_LATERAL_DISTANCE, MAX_LONGITUDINAL_DISTANCE = 0.10, 0.06
"""A plant is sprayed if a nozzle is open within these distances of its centre, m."""
HEALTHY, DISEASED, SLIGHT = CATEGORIES = ("healthy", "diseased", "slight")


class PlantOutcome(NamedTuple):
    plant: Plant
    is_sprayed: bool


def categorise_plant(plant: Plant, policy: Policy) -> str:
    """Returns HEALTHY with no visible lesion, DISEASED if `policy` sprays its worst leaf, and else SLIGHT."""
    if not plant.severity:
        return HEALTHY
    grade = policy.profile.get_grades(np.array([plant.severity]))[0]
    return DISEASED if policy.responses[grade].action == "spray" else SLIGHT


def list_plants_between(plants: Sequence[Plant], bed_length: float, start_x: float, end_x: float) -> list[Plant]:
    """Returns the plants of a periodic bed from `start_x` to `end_x`, with their x unwrapped."""
    return [
        plant._replace(x=x)
        for period in range(math.floor(start_x / bed_length), math.ceil(end_x / bed_length))
        for plant in plants
        if start_x <= (x := plant.x + period * bed_length) < end_x
    ]


def score_plants(plants: Sequence[Plant], boom_x: Floats, is_open: Bools, nozzle_y: Floats) -> list[PlantOutcome]:
    """`is_open` is samples x nozzles. Each sample holds from its `boom_x`, which ascends, until the next one."""
    outcomes = []
    for plant in plants:
        start, end = np.searchsorted(boom_x, plant.x + MAX_LONGITUDINAL_DISTANCE * np.array([-1, 1]), side="right")
        is_near = np.abs(nozzle_y - plant.offset) <= MAX_LATERAL_DISTANCE
        outcomes.append(PlantOutcome(plant, bool(is_open[max(start - 1, 0) : end, is_near].any())))
    return outcomes


def count_outcomes(outcomes: Sequence[PlantOutcome], policy: Policy) -> dict[str, int]:
    """Returns `<category>_sprayed` and `<category>_spared` for each of CATEGORIES."""
    counts = {f"{category}_{result}": 0 for category in CATEGORIES for result in ("sprayed", "spared")}
    for plant, is_sprayed in outcomes:
        counts[f"{categorise_plant(plant, policy)}_{'sprayed' if is_sprayed else 'spared'}"] += 1
    return counts


def format_outcomes(counts: dict[str, int]) -> list[str]:
    """Returns one line of text for each category of `count_outcomes` that has plants."""
    lines = []
    for category, result, description in (
        (DISEASED, "sprayed", "diseased plants"),
        (HEALTHY, "spared", "healthy plants"),
        (SLIGHT, "spared", "plants with lesions below the policy's threshold"),
    ):
        if total := counts[f"{category}_sprayed"] + counts[f"{category}_spared"]:
            count = counts[f"{category}_{result}"]
            lines.append(f"{count} of {total} {description} {result} ({count / total:.0%})")
    return lines
