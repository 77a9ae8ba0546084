"""Beds of overlapping rosettes at true size, on soil, mulch or straw."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes, Integers
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout
from crop_severity_ros.synthesis.leaves import draw_leaf
from crop_severity_ros.synthesis.lesions import SYMPTOMS, paint_lesions
from crop_severity_ros.synthesis.textures import draw_soil

HEALTHY, DISEASED = "healthy", "diseased"
LeafletPools = Mapping[str, Sequence[Cutout]]
"""Leaflets by condition: HEALTHY, and one or more diseases. Their labels are 1 on lesions and 0 elsewhere."""

_LEAFLET_POSITIONS = [(0.085, 45 * index) for index in range(8)] + [(0.035, 120 * index) for index in range(3)]
"""The radius in metres and the angle in degrees of each leaflet's centre, from the lowest leaflet to the highest."""
LEAFLETS_PER_PLANT = len(_LEAFLET_POSITIONS)
_DISEASED_LEAFLET_COUNT = 2
_LEAFLET_LENGTH_RANGE = (0.065, 0.085)
_CUTOUT_LENGTH_PIXELS = 170
"""The longest leaflet at 0.5 mm per pixel."""
_SHADOW_OPACITY = 0.55
_DRAWN_POOL_SIZE = 24
_DRAWN_WIDTH_SCALE = 1.3
"""Makes a drawn leaf as round as a strawberry leaflet, so that neighbours overlap."""
_DRAWN_SYMPTOMS = ("spot", "haloed spot", "eye spot")
_TILE_SIDE = 0.3
_DRAWN_TILE_PIXELS = 400
_TILE_ROWS_PER_SURFACE = 8


def extract_leaflet(bgr: Bytes, mask: Bools, lesion: Bools, align_long_side: bool = True) -> Cutout:
    """Crops and scales the leaflet in `mask`. `align_long_side` rotates its longer side to the horizontal."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    scale = _CUTOUT_LENGTH_PIXELS / max(width, height)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))

    def transform_plane(plane: Bytes) -> Bytes:
        resized = cv2.resize(plane[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA)
        return cv2.rotate(resized, cv2.ROTATE_90_CLOCKWISE) if align_long_side and height > width else resized

    mask, lesion = (transform_plane(plane * np.uint8(255)) > 127 for plane in (mask, lesion & mask))
    return Cutout(transform_plane(bgr), mask, lesion.astype(np.uint8))


def draw_leaflet_pools(random: Generator) -> LeafletPools:
    def draw_leaflet(is_diseased: bool) -> Cutout:
        bgr, mask = draw_leaf(random, _CUTOUT_LENGTH_PIXELS)
        size = (_CUTOUT_LENGTH_PIXELS, round(_DRAWN_WIDTH_SCALE * len(mask)))
        bgr, mask = cv2.resize(bgr, size), cv2.resize(mask * np.uint8(255), size) > 127
        lesion = np.zeros_like(mask)
        if is_diseased:
            symptom, count = SYMPTOMS[str(random.choice(_DRAWN_SYMPTOMS))], int(random.integers(2, 8))
            lesion = paint_lesions(random, bgr, mask, symptom, count, _CUTOUT_LENGTH_PIXELS)
        return extract_leaflet(bgr, mask, lesion, align_long_side=False)

    return {name: [draw_leaflet(name == DISEASED) for _ in range(_DRAWN_POOL_SIZE)] for name in (HEALTHY, DISEASED)}


def convert_to_mulch(soil: Bytes) -> Bytes:
    """Returns black plastic film with the relief of `soil`."""
    return cv2.cvtColor(cv2.cvtColor(soil, cv2.COLOR_BGR2GRAY) // 4 + 12, cv2.COLOR_GRAY2BGR)


def _cover_with_straw(random: Generator, soil: Bytes) -> Bytes:
    image, side = soil // 2, len(soil)
    for _ in range(2 * side):
        centre, angle = random.uniform(-0.1, 1.1, 2) * side, random.uniform(0, np.pi)
        half_stalk = random.uniform(0.05, 0.25) * side * np.array([np.cos(angle), np.sin(angle)])
        start, end = np.array([centre - half_stalk, centre + half_stalk]).astype(int).tolist()
        colour = np.array([115, 170, 200]) * random.uniform(0.65, 1.15) * random.normal(1, 0.02, 3)
        thickness = int(random.integers(2, 5))
        cv2.line(image, start, end, (0.45 * colour).tolist(), thickness + 2, cv2.LINE_AA)
        cv2.line(image, start, end, colour.tolist(), thickness, cv2.LINE_AA)
    return image


def draw_surfaces(random: Generator) -> list[list[Bytes]]:
    """Returns tiles of soil, of mulch and of straw."""
    soils = [draw_soil(random, _DRAWN_TILE_PIXELS, _DRAWN_TILE_PIXELS) for _ in range(3)]
    return [soils, [convert_to_mulch(soil) for soil in soils], [_cover_with_straw(random, soil) for soil in soils]]


def tile_ground(
    random: Generator, surfaces: Sequence[Sequence[Bytes]], shape: tuple[int, int], pixel_size: float
) -> Bytes:
    """Returns an image of `shape`. Its rows cycle through `surfaces`, each a list of tiles of 0.3 m square."""
    side = round(_TILE_SIDE / pixel_size)
    tiles_by_surface = [
        [
            cv2.resize(np.rot90(tile, turn_count), (side, side), interpolation=cv2.INTER_AREA)
            for tile in tiles
            for turn_count in range(4)
        ]
        for tiles in surfaces
    ]
    image = np.empty((*shape, 3), np.uint8)
    for row_index, top in enumerate(range(0, shape[0], side)):
        tiles = tiles_by_surface[row_index // _TILE_ROWS_PER_SURFACE % len(surfaces)]
        for left in range(0, shape[1], side):
            window = image[top : top + side, left : left + side]
            window[:] = tiles[random.integers(len(tiles))][: window.shape[0], : window.shape[1]]
    return image


def paste_rosette(
    random: Generator,
    image: Bytes,
    labels: Integers,
    centre: tuple[float, float],
    pools: LeafletPools,
    condition: str,
    first_leaf_id: int,
    pixel_size: float,
) -> None:
    """Pastes one plant at the pixel `centre`. Its two highest leaflets have `condition`, and the others are healthy.

    `labels` is uint16 and receives 2 * leaf id + 1 on lesions, and 2 * leaf id on the rest of each leaflet.
    """
    rotation = random.uniform(0, 360)
    for index, (radius, angle) in enumerate(_LEAFLET_POSITIONS):
        pool = pools[condition if index >= LEAFLETS_PER_PLANT - _DISEASED_LEAFLET_COUNT else HEALTHY]
        leaflet = pool[int(random.integers(len(pool)))]
        offset = radius / pixel_size * np.exp(1j * np.radians(rotation + angle))
        paste_cutout(
            image,
            labels,
            Cutout(leaflet.bgr, leaflet.mask, leaflet.labels.astype(np.uint16) + 2 * (first_leaf_id + index)),
            (centre[0] + offset.real, centre[1] - offset.imag),
            rotation + angle,
            random.uniform(*_LEAFLET_LENGTH_RANGE) / pixel_size / max(leaflet.mask.shape),
            _SHADOW_OPACITY,
        )
