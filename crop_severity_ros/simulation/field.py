"""A bed of three crop rows seen from above, with the ground truth of every leaf. It is periodic along x."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bytes, Floats, Integers
from crop_severity_ros.synthesis.beds import (
    DISEASED,
    HEALTHY,
    LEAFLETS_PER_PLANT,
    LeafletPools,
    draw_leaflet_pools,
    draw_surfaces,
    paste_rosette,
    tile_ground,
)

PIXEL_SIZE = 0.0005
"""In metres."""
PLANT_SPACING = 0.27
ROW_OFFSETS = (0.32, 0.0, -0.32)
_BED_HALF_WIDTH = 0.48
_CURVE_MARGIN = 0.08
"""Extra ground on each side of a curved bed, where the camera swings out, m."""
_DEFAULT_DISEASE_FRACTIONS = {DISEASED: 0.2}
_LENS_BLUR_PIXELS = 0.6


@dataclass(frozen=True)
class Bed:
    """The centreline of the middle row: one period of a sine over `length`, in metres."""

    length: float
    amplitude: float = 0.0
    planting_error: float = 0.0
    """The standard deviation of a plant's distance from its row."""

    def compute_y(self, x: Floats | float) -> Floats:
        return np.asarray(self.amplitude * np.sin(2 * np.pi * x / self.length))

    def compute_heading(self, x: Floats | float) -> Floats:
        wavenumber = 2 * np.pi / self.length
        return np.asarray(np.arctan(self.amplitude * wavenumber * np.cos(wavenumber * x)))


class Plant(NamedTuple):
    x: float
    """Of the nearest point on the centreline."""
    offset: float
    """To the left of the centreline."""
    condition: str
    """The pool of its highest leaflets."""
    severity: float
    """Of its worst leaf, counting only what is visible from above."""


@dataclass(frozen=True, eq=False)
class Field:
    """The maps are oriented as the camera's images: x is 0 at the bottom edge and y is 0 at the middle column."""

    bed: Bed
    pixel_size: float
    bgr: Bytes
    labels: Integers
    """uint16: 2 * leaf id, plus 1 on lesions. 0 on the ground."""
    plantings: Sequence[tuple[float, float, str]] = ()
    """The x, offset and condition of each plant, in the order of the leaf ids."""

    def convert_to_pixels(self, x: Floats | float, y: Floats | float) -> tuple[Floats, Floats]:
        """Returns the column and the row. The row is not wrapped."""
        row_count, column_count = self.labels.shape
        column, row = column_count / 2 - y / self.pixel_size, row_count * (1 - x / self.bed.length)
        return np.asarray(column - 0.5), np.asarray(row - 0.5)

    @cached_property
    def leaf_severities(self) -> Floats:
        """The severity of the visible part of each leaf, indexed by leaf id."""
        bin_count = 2 * (LEAFLETS_PER_PLANT * len(self.plantings) + 1)
        histogram = cv2.calcHist([self.labels], [0], None, [bin_count], [0, bin_count])
        healthy_pixels, lesion_pixels = histogram.astype(np.float64).reshape(-1, 2).T
        severities: Floats = lesion_pixels / np.maximum(healthy_pixels + lesion_pixels, 1)
        return severities

    @cached_property
    def plants(self) -> list[Plant]:
        severities = self.leaf_severities[1:].reshape(-1, LEAFLETS_PER_PLANT).max(axis=1).tolist()
        return [Plant(*planting, severity) for planting, severity in zip(self.plantings, severities, strict=True)]


def generate_bare_field(
    random: Generator, bed: Bed, surfaces: Sequence[Sequence[Bytes]] = (), pixel_size: float = PIXEL_SIZE
) -> Field:
    """Without `surfaces`, the ground is drawn soil, mulch and straw."""
    half_width = _BED_HALF_WIDTH + (bed.amplitude and bed.amplitude + _CURVE_MARGIN)
    shape = (round(bed.length / pixel_size), 2 * round(half_width / pixel_size))
    bgr = tile_ground(random, surfaces or draw_surfaces(random), shape, pixel_size)
    return Field(bed, pixel_size, bgr, np.zeros(shape, np.uint16))


def generate_field(
    seed: int,
    bed: Bed,
    pools: LeafletPools | None = None,
    surfaces: Sequence[Sequence[Bytes]] = (),
    disease_fractions: Mapping[str, float] = _DEFAULT_DISEASE_FRACTIONS,
    pixel_size: float = PIXEL_SIZE,
) -> Field:
    """Without `pools`, the leaflets are drawn. `disease_fractions` gives the fraction of plants for each pool."""
    random = np.random.default_rng(seed)
    field, pools = generate_bare_field(random, bed, surfaces, pixel_size), pools or draw_leaflet_pools(random)
    positions = [
        ((index + 0.5) * PLANT_SPACING, offset + random.normal(0, bed.planting_error))
        for index in range(int(bed.length / PLANT_SPACING + 1e-6))
        for offset in ROW_OFFSETS
    ]
    conditions = [name for name, fraction in disease_fractions.items() for _ in range(round(fraction * len(positions)))]
    conditions += [HEALTHY] * (len(positions) - len(conditions))
    plantings = [
        (*position, conditions[index])
        for position, index in zip(positions, random.permutation(len(positions)), strict=True)
    ]
    for index, (x, offset, condition) in enumerate(plantings):
        heading = bed.compute_heading(x)
        column, row = field.convert_to_pixels(x - offset * np.sin(heading), bed.compute_y(x) + offset * np.cos(heading))
        centre, first_leaf_id = (float(column), float(row)), 1 + index * LEAFLETS_PER_PLANT
        paste_rosette(random, field.bgr, field.labels, centre, pools, condition, first_leaf_id, pixel_size)
    # The lens blur is applied once here, since it would be the largest cost of rendering a frame.
    return Field(bed, pixel_size, cv2.GaussianBlur(field.bgr, (3, 3), _LENS_BLUR_PIXELS), field.labels, plantings)
