"""Raster masks of background, leaf and lesion."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.ground_truth import GroundTruth, ImageShape, check_label_shape, create_ground_truth
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.segmentation import HEALTHY, LESION
from crop_severity_ros.imaging.decoding import read_file_bytes
from crop_severity_ros.imaging.size_limits import check_image_size


def _read_class_mask(path: Path) -> Bytes:
    """Accepts the values 0, 1 and 2, or the colours black, green and red."""
    try:
        with Image.open(io.BytesIO(read_file_bytes(path)), formats=("PNG", "TIFF", "BMP")) as image:
            check_image_size(*image.size)
            stored, colour = np.asarray(image), np.asarray(image.convert("RGBA"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"not a readable PNG, TIFF or BMP mask: {error}") from None
    red, green, blue = (colour[..., :3] * (colour[..., 3:] > 0)).transpose(2, 0, 1)
    is_red, is_green = (red > 99) & (green < 80) & (blue < 80), (green > 99) & (red < 80) & (blue < 80)
    is_black = np.maximum(np.maximum(red, green), blue) < 50
    by_colour = (is_red | is_green).any() and (is_red | is_green | is_black).mean() > 0.99
    numbers = stored if stored.ndim == 2 else red
    if stored.dtype != bool and numbers.max() <= LESION and not (is_red | is_green).any():
        return numbers.astype(np.uint8)
    if not by_colour:
        raise InputError("a mask holds 0, 1 and 2, or black, green and red, for background, leaf and lesion")
    values: Bytes = (is_green * HEALTHY + is_red * LESION).astype(np.uint8)
    if stored.ndim == 2 and stored.max() <= LESION and (stored != values).any():
        raise InputError(
            "its palette makes 1 red and 2 green, so leaf and lesion are ambiguous; save it as RGB or grey"
        )
    return values


def read_mask_labels(path: Path, size: ImageShape) -> GroundTruth:
    values = _read_class_mask(path)
    check_label_shape(values.shape[:2], size)
    count, ids = cv2.connectedComponents((values > 0).view(np.uint8))
    if count > np.iinfo(np.uint16).max:
        raise InputError(f"it holds {count} separate leaves, which is noise")
    return create_ground_truth(ids, values == LESION, np.zeros(size, bool))
