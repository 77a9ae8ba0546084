"""No-spray zones, from a GeoJSON file."""

import json
from pathlib import Path
from typing import Any

import shapely
from pydantic import RootModel
from shapely.geometry.base import BaseGeometry

from crop_severity_ros.documents import read_json
from crop_severity_ros.errors import InputError

_MOST_BYTES = 32 << 20


def load_zones(path: Path) -> BaseGeometry:
    """In longitude and latitude. Lines and points count too, for ditches and wells."""
    document = read_json(path, RootModel[dict[str, Any]], _MOST_BYTES).root
    features = document.get("features")
    for number, feature in enumerate(features if isinstance(features, list) else [], 1):
        if isinstance(feature, dict) and not feature.get("geometry"):
            raise InputError(f"{path}: feature {number} has no geometry; draw it or delete it")
    try:
        parts = shapely.get_parts(shapely.get_parts(shapely.from_geojson(json.dumps(document))))
    except shapely.errors.GEOSException as error:
        raise InputError(f"{path}: not GeoJSON: {error}") from None
    zones = shapely.GeometryCollection(list(shapely.make_valid(parts)))
    if zones.is_empty:
        raise InputError(f"{path}: holds no zone")
    west, south, east, north = zones.bounds
    if not (max(-west, east) <= 180 and max(-south, north) <= 90):
        raise InputError(f"{path}: coordinates must be longitude, latitude in degrees; export it as EPSG:4326")
    return zones
