"""Bilinear resizing that every backend reproduces."""

from functools import reduce

import cv2

from crop_severity_ros.arrays import Bytes


def plan_resize_steps(source_size: tuple[int, int], target_size: tuple[int, int]) -> list[tuple[int, int]]:
    """Returns the size after each bilinear step. A single step would skip pixels when reducing by more than 2."""
    double_size = (2 * target_size[0], 2 * target_size[1])
    needs_two_steps = source_size[0] > double_size[0] or source_size[1] > double_size[1]
    return [double_size, target_size] if needs_two_steps else [target_size]


def resize_image(bgr: Bytes, size: tuple[int, int]) -> Bytes:
    return reduce(cv2.resize, plan_resize_steps((bgr.shape[1], bgr.shape[0]), size), bgr)
