"""Image size limits."""

from crop_severity_ros.errors import InputError

MIN_SIDE_PIXELS = 16
MAX_PHOTO_PIXELS = 120_000_000
MAX_FRAME_PIXELS = 36_000_000
"""For a camera's frames; 8K video is 33 million."""


def check_image_size(width: int, height: int, max_pixels: int = MAX_PHOTO_PIXELS) -> None:
    if min(width, height) < MIN_SIDE_PIXELS:
        raise InputError(f"the image is {width}x{height}; each side must be at least {MIN_SIDE_PIXELS} pixels")
    if width * height > max_pixels:
        raise InputError(f"the image is {width}x{height}, above the limit of {max_pixels // 10**6} megapixels")
