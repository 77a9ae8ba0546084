"""Pictures to image messages."""

import zlib
from array import array

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from crop_severity_ros.arrays import Bytes


def checksum(bgr: Bytes) -> int:
    """Of some rows, which is enough: a live sensor's noise changes every one."""
    return zlib.crc32(bgr[:: max(len(bgr) // 8, 1)].tobytes()) or 1


def _flat(content: Bytes) -> memoryview:
    return np.ascontiguousarray(content).reshape(-1).view(np.uint8).data


def byte_array(content: Bytes, code: str = "B") -> "array[int]":
    """rclpy takes this as it is, but checks bytes or a list one element at a time."""
    packed = array(code)
    packed.frombytes(_flat(content))
    return packed


def image_message(header: Header, picture: Bytes) -> Image:
    encoding = "bgr8" if picture.ndim == 3 else f"mono{8 * picture.itemsize}"
    height, width = picture.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding, step=picture[0].nbytes)
    message.data.frombytes(_flat(picture))  # Assigning an array would copy it a second time.
    return message


def jpeg_message(header: Header, bgr: Bytes) -> CompressedImage:
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=byte_array(jpeg))
