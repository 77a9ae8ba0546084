"""Whatever damage a file has, its reader gives a result or an InputError."""

import io
import json
from contextlib import suppress
from pathlib import Path

import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from crop_severity_ros.datasets.formats.labelme import read_annotation
from crop_severity_ros.datasets.formats.scores import read_severities
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading import profile
from crop_severity_ros.imaging.decoding import read_gps_position, read_photo
from crop_severity_ros.spraying import policy
from crop_severity_ros.spraying.record import read_record
from crop_severity_ros.spraying.zones import load_zones

RING = [[8.5, 47.4], [8.6, 47.4], [8.6, 47.5], [8.5, 47.4]]
SHAPES = [{"label": "leaf", "shape_type": kind, "points": RING[:n]} for kind, n in (("polygon", 3), ("circle", 2))]
TEXTS = {
    "profile.yaml": (profile.load_profile, (profile.BUILT_IN / "strawberry_angular_leaf_spot.yaml").read_bytes()),
    "policy.yaml": (policy.load_policy, (policy.EXAMPLES / "general_water.yaml").read_bytes()),
    "zones.geojson": (load_zones, json.dumps({"type": "Polygon", "coordinates": [RING]}).encode()),
    "labels.json": (
        lambda path: [shape.rasterize(60, 60) for shape in read_annotation(path).shapes],
        json.dumps({"shapes": SHAPES, "imageWidth": 60, "imageHeight": 60}).encode(),
    ),
    "scores.csv": (read_severities, b"image,severity\na.jpg,0.25\nb.jpg,0.5\n"),
    "record.jsonl": (
        lambda path: list(read_record(path)),
        (Path(__file__).parent / "spraying/record_format_1.jsonl").read_bytes(),
    ),
}
PIECES = st.binary(max_size=4) | st.sampled_from(b'nan 1e999 e30 - 0 null [] {} " , : &a *a !!x .inf ~'.split())
DAMAGE = st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 6), PIECES), min_size=1, max_size=3)


def read_damaged(read, path, content, damage):
    path.write_bytes(content)
    read(path)
    for place, length, piece in damage:
        start = place % len(content)
        content = content[:start] + piece + content[start + length :]
    path.write_bytes(content)
    with suppress(InputError):
        assert read(path) is not None


@pytest.mark.parametrize("name", TEXTS)
@settings(max_examples=60)
@given(damage=DAMAGE)
def test_a_damaged_text_file(tmp_path, name, damage):
    read, content = TEXTS[name]
    read_damaged(read, tmp_path / name, content, damage)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF", "HEIF"])
def test_a_damaged_photo(tmp_path, picture, kind):
    exif, saved = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (47.0, 24.0, 0.0), 3: "E", 4: (8.0, 30.0, 0.0)}
    Image.fromarray(cv2.resize(picture, (32, 24))).save(saved, kind, exif=exif.tobytes())

    @given(DAMAGE)
    def check(damage):
        same_length = [(place, len(piece), piece) for place, _, piece in damage]
        path = tmp_path / "photo"
        read_damaged(
            lambda path: (read_photo(path), read_gps_position(path.read_bytes())), path, saved.getvalue(), same_length
        )

    check()
