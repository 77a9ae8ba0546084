"""ROS's image encodings to BGR, for messages from rclpy and from bags. It needs no ROS."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import decode_image
from crop_severity_ros.imaging.size_limits import MAX_FRAME_PIXELS, check_image_size


class Image(Protocol):
    encoding: str
    width: int
    height: int
    step: int
    is_bigendian: int
    data: Any


@runtime_checkable
class CompressedImage(Protocol):
    format: str
    data: Any


class _Layout(NamedTuple):
    conversion: int | None
    channels: int
    sample_bytes: int = 1
    row_count_factor: float = 1
    """1.5 where a chroma plane follows the luma."""


_CONVERSIONS = {
    "bgr": (None, 3),
    "rgb": (cv2.COLOR_RGB2BGR, 3),
    "bgra": (cv2.COLOR_BGRA2BGR, 4),
    "rgba": (cv2.COLOR_RGBA2BGR, 4),
    # ROS names a Bayer pattern by its first two rows, OpenCV by the second row's second and third pixels.
    "bayer_rggb": (cv2.COLOR_BayerBG2BGR, 1),
    "bayer_bggr": (cv2.COLOR_BayerRG2BGR, 1),
    "bayer_gbrg": (cv2.COLOR_BayerGR2BGR, 1),
    "bayer_grbg": (cv2.COLOR_BayerGB2BGR, 1),
}
_LAYOUTS = {
    **{f"{name}{8 * size}": _Layout(*layout, size) for name, layout in _CONVERSIONS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), _Layout(cv2.COLOR_YUV2BGR_UYVY, 2)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout(cv2.COLOR_YUV2BGR_YUY2, 2)),
    "nv12": _Layout(cv2.COLOR_YUV2BGR_NV12, 1, row_count_factor=1.5),
    "nv21": _Layout(cv2.COLOR_YUV2BGR_NV21, 1, row_count_factor=1.5),
}


def _convert_raw_image(image: Image) -> Bytes:
    layout = _LAYOUTS.get(image.encoding.lower())
    if layout is None:
        raise InputError(
            f"encoding '{image.encoding}' is not a known colour encoding; use one of {', '.join(_LAYOUTS)}"
        )
    check_image_size(image.width, image.height, MAX_FRAME_PIXELS)
    is_planar = layout.row_count_factor > 1
    if (image.width % 2 and (is_planar or layout.channels == 2)) or (image.height % 2 and is_planar):
        raise InputError(
            f"{image.encoding} cannot be {image.width}x{image.height}: it shares colour between pixel pairs"
        )
    rows, row_bytes = int(image.height * layout.row_count_factor), image.width * layout.channels * layout.sample_bytes
    if image.step < row_bytes:
        raise InputError(f"step is {image.step}, but a row of {image.width} {image.encoding} pixels takes {row_bytes}")
    if len(image.data) < rows * image.step:
        raise InputError(f"the buffer is too short: {len(image.data)} bytes for {rows} rows of {image.step}")
    buffer = np.frombuffer(image.data, np.uint8, rows * image.step).reshape(rows, image.step)
    high_byte = 0 if image.is_bigendian else layout.sample_bytes - 1
    pixels = buffer[:, high_byte : row_bytes : layout.sample_bytes].reshape(rows, image.width, layout.channels)
    return pixels if layout.conversion is None else cv2.cvtColor(pixels, layout.conversion)


def convert_to_bgr(image: Image | CompressedImage) -> Bytes:
    if not isinstance(image, CompressedImage):
        return _convert_raw_image(image)
    # camera_info describes the image as it is stored, without EXIF orientation.
    bgr = decode_image(image.data.tobytes(), apply_orientation=False, max_pixels=MAX_FRAME_PIXELS)
    return cv2.cvtColor(bgr, cv2.COLOR_RGB2BGR) if "compressed rgb" in image.format else bgr
