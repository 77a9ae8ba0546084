"""Leaflets, ground and fields from a user's photos."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.labelled_photos import list_labelled_photos
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import read_photo
from crop_severity_ros.imaging.discovery import find_photos
from crop_severity_ros.simulation.field import PIXEL_SIZE, Bed, Field, generate_bare_field
from crop_severity_ros.synthesis.beds import DISEASED, HEALTHY, LeafletPools, extract_leaflet
from crop_severity_ros.synthesis.compositing import Cutout

Item = TypeVar("Item")
_PHOTO_SIDE, _PHOTO_GAP = 0.42, 0.04
_MAX_PHOTO_COUNT, _MAX_LEAF_COUNT = 48, 300
_SOIL_TILE_PIXELS = 600
_MIN_EXCESS_GREEN = 25
_MAX_SOIL_VEGETATION_FRACTION = 0.2


def _sample_evenly(items: Sequence[Item], max_count: int) -> list[Item]:
    return [items[index] for index in np.linspace(0, len(items) - 1, min(len(items), max_count)).astype(int)]


def _load_photos(directory: Path, long_side: int) -> list[Bytes]:
    paths = list(find_photos(directory))
    if not paths:
        raise InputError(f"{directory}: holds no photos")
    photos = []
    for photo in map(read_photo, _sample_evenly(paths, _MAX_PHOTO_COUNT)):
        height, width = (max(round(side * long_side / max(photo.shape[:2])), 1) for side in photo.shape[:2])
        photos.append(cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA))
    return photos


def load_soil_tiles(directory: Path) -> list[Bytes]:
    """Returns the photos with at most 20% vegetation, or else the barest: their foliage has no ground truth."""
    photos = _load_photos(directory, _SOIL_TILE_PIXELS)
    fractions = [np.mean(photo @ np.array([-1, 2, -1], np.float32) > _MIN_EXCESS_GREEN) for photo in photos]
    max_fraction = max(_MAX_SOIL_VEGETATION_FRACTION, min(fractions))
    return [photo for photo, fraction in zip(photos, fractions, strict=True) if fraction <= max_fraction]


def load_leaflet_pools(directory: Path) -> LeafletPools:
    """Returns the largest leaf of each labelled photo. A leaf is healthy only if it has no lesion pixel."""
    pools: dict[str, list[Cutout]] = {HEALTHY: [], DISEASED: []}
    for photo in _sample_evenly(list_labelled_photos(directory), _MAX_LEAF_COUNT):
        bgr, truth = photo.read()
        if not truth.leaf_ids.any():
            continue
        mask = truth.leaf_ids == np.bincount(truth.leaf_ids.ravel())[1:].argmax() + 1
        if not truth.ignore_mask[mask].any():
            pools[DISEASED if truth.lesion[mask].any() else HEALTHY].append(extract_leaflet(bgr, mask, truth.lesion))
    if not all(pools.values()):
        raise InputError(
            f"{directory}: found {len(pools[HEALTHY])} leaves with no lesion and {len(pools[DISEASED])} with labelled "
            "lesions; at least one of each is required"
        )
    return pools


def generate_photo_field(directory: Path, surfaces: Sequence[Sequence[Bytes]] = ()) -> Field:
    """Returns a field with the photos on the ground in two columns. It has no ground truth."""
    photos, pitch = _load_photos(directory, round(_PHOTO_SIDE / PIXEL_SIZE)), _PHOTO_SIDE + _PHOTO_GAP
    field = generate_bare_field(np.random.default_rng(0), Bed(max((len(photos) + 1) // 2, 2) * pitch), surfaces)
    for index, photo in enumerate(photos):
        height, width = photo.shape[:2]
        column, row = field.convert_to_pixels((index // 2 + 0.5) * pitch, (0.5 - index % 2) * pitch)
        top, left = int(row - height / 2), int(column - width / 2)
        field.bgr[top : top + height, left : left + width] = photo
    return field
