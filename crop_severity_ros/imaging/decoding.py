"""Decodes photos."""

import io
import math
import warnings
import zlib
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.size_limits import MAX_PHOTO_PIXELS, check_image_size

MAX_PHOTO_BYTES = 1 << 30
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF", "HEIF")
_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # check_image_size enforces the limit.


def _decode(
    content: bytes, apply_orientation: bool, max_pixels: int, side: int | None
) -> tuple[Bytes, tuple[int, int]]:
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        check_image_size(*image.size, max_pixels)
        if Image.getmodebase(image.mode) == "L" and image.mode != "P":
            raise InputError("the image is greyscale; grading needs colour")
        size = image.size
        if side and image.format in ("JPEG", "MPO"):
            scale = min(side / max(size), 1)
            image.draft(None, (math.ceil(size[0] * scale), math.ceil(size[1] * scale)))
        is_reduced = image.size != size
        if apply_orientation:
            if image.getexif().get(ExifTags.Base.Orientation) in _TRANSPOSED_ORIENTATIONS:
                size = size[::-1]
            ImageOps.exif_transpose(image, in_place=True)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        bgr = cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)
        return bgr, size if is_reduced else image.size
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"not an image in any of these formats: {', '.join(_FORMATS)}") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is above the limit of {max_pixels // 10**6} megapixels") from None
    except Exception as error:  # Pillow's decoders raise many exception types on damaged files.
        raise InputError(f"the image is damaged: {error}") from None


def decode_image(content: bytes, apply_orientation: bool = True, max_pixels: int = MAX_PHOTO_PIXELS) -> Bytes:
    """Returns BGR. Transparent pixels are composited onto white."""
    return _decode(content, apply_orientation, max_pixels, side=None)[0]


class OriginalSize(tuple[int, int]):
    """The width and height of a photo that was decoded at a reduced size. Gives access to its finer resolutions."""

    content: bytes
    reduced_checksum: int

    def matches(self, bgr: Bytes) -> bool:
        """Whether `bgr` is the unmodified reduced copy."""
        return zlib.crc32(np.ascontiguousarray(bgr).data) == self.reduced_checksum


def decode_reduced(content: bytes, side: int) -> tuple[Bytes, tuple[int, int]]:
    """As `decode_image`, but halves a JPEG while its longer side stays at `side` or more. Also returns its full size.

    Given both results, `Grader.grade` decodes a finer resolution if the leaves are too small in the reduced copy.
    """
    bgr, size = _decode(content, True, MAX_PHOTO_PIXELS, side)
    if size == (bgr.shape[1], bgr.shape[0]):
        return bgr, size
    original_size = OriginalSize(size)
    original_size.content, original_size.reduced_checksum = content, zlib.crc32(bgr.data)
    return bgr, original_size


def read_gps_position(content: bytes) -> tuple[float, float] | None:
    """Latitude and longitude in degrees, or None if the photo's EXIF has no complete position."""
    try:
        tags = Image.open(io.BytesIO(content), formats=_FORMATS).getexif().get_ifd(ExifTags.IFD.GPSInfo)
        latitude, longitude = (
            signs[tags[side]] * float(np.dot([float(part) for part in tags[side + 1]], (1, 1 / 60, 1 / 3600)))
            for side, signs in ((1, {"N": 1, "S": -1}), (3, {"E": 1, "W": -1}))
        )
    except (KeyError, TypeError, ValueError, SyntaxError, ZeroDivisionError):
        return None
    # Cameras without a fix write zeros.
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude) else None


def read_file_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES or not path.is_file():
            raise InputError("not a plain file of at most 1 GiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from None


def read_photo(path: str | Path) -> Bytes:
    """Returns the photo as BGR, with its EXIF orientation applied."""
    try:
        return decode_image(read_file_bytes(Path(path)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
