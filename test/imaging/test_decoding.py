import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import decode_image, read_gps_position
from crop_severity_ros.imaging.discovery import find_photos


def encode_image(image, image_format, **options):
    image.save(file := io.BytesIO(), image_format, **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def photo(picture):
    return Image.fromarray(picture[:96, :128, ::-1])


@pytest.mark.parametrize(
    ("mode", "image_format"),
    [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("RGB", "TIFF"), ("RGB", "WEBP"), ("RGB", "HEIF")],
)
def test_each_format_gives_the_same_image(photo, picture, mode, image_format):
    assert (
        np.abs(
            decode_image(encode_image(photo.convert(mode), image_format, quality=95)) - picture[:96, :128].astype(int)
        ).mean()
        < 4
    )


def test_sixteen_bits_give_the_same_image(picture):
    for suffix in (".png", ".tif"):
        assert np.array_equal(decode_image(cv2.imencode(suffix, picture.astype(np.uint16) * 257)[1].tobytes()), picture)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({1: "S", 2: (33, 30, 36), 3: "W", 4: (70, 45, 0)}, (-33.51, -70.75)),
        ({1: "N", 2: (0, 0, 0), 3: "E", 4: (0, 0, 0)}, None),
        ({2: (33, 30, 36), 4: (70, 45, 0)}, None),
    ],
)
def test_only_a_complete_gps_position_is_read(photo, tags, expected):
    (exif := Image.Exif())[0x8825] = tags
    assert read_gps_position(encode_image(photo, "JPEG", exif=exif)) == (expected and pytest.approx(expected))


def test_the_exif_orientation_is_applied(photo, picture):
    (exif := Image.Exif())[0x0112] = 6
    assert np.array_equal(
        decode_image(encode_image(photo.rotate(90, expand=True), "PNG", exif=exif)), picture[:96, :128]
    )


@pytest.mark.filterwarnings("ignore:Image size")
def test_a_huge_photo_is_refused_by_its_header(photo):
    content = bytearray(encode_image(photo, "PNG"))
    content[16:24] = struct.pack(">II", 12_000, 12_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match="120 megapixels"):
        decode_image(bytes(content))


@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.floats(0, 0.9))
def test_a_truncated_photo_is_an_error(photo, image_format, fraction):
    content = encode_image(photo, image_format)
    with pytest.raises(InputError):
        decode_image(content[: int(fraction * len(content))])


def test_system_files_are_skipped_and_a_symlink_cycle_terminates(tmp_path):
    for name in ("a.JPG", "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", "rangée 1/b.heic"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(find_photos(tmp_path)) == [tmp_path / "a.JPG", tmp_path / "rangée 1/b.heic"]
