"""Network input sizes."""

import math

Size = tuple[int, int]
"""Width and height."""
STRIDE = 32
"""Each side of a network input is a multiple of this."""
COMMON_FRAME_SIZES = ((640, 480), (1920, 1080))
"""One frame size for each common camera aspect ratio."""
ZOOM_LEVELS = (2.5, 3, 4, 5, 6, 8, 10, 12)
"""The linear scales of passes after the first, relative to it. There are few, so that compiled shapes are reused."""
SEARCH_ZOOM = 2.5
"""The zoom at which leaves are searched for that the first pass may have missed."""
_MAX_ASPECT_RATIO = 8


def compute_input_size(width: int, height: int, pixel_count: float) -> Size:
    """Returns a size with an area of about `pixel_count` and about the aspect ratio of `width` x `height`."""
    aspect_ratio = min(max(width, height) / min(width, height), _MAX_ASPECT_RATIO)
    short_side = max(round(math.sqrt(pixel_count / aspect_ratio) / STRIDE), 1) * STRIDE
    long_side = short_side if aspect_ratio < 1.1 else max(round(pixel_count / short_side / STRIDE), 1) * STRIDE
    return (long_side, short_side) if width >= height else (short_side, long_side)


def compute_zoomed_size(width: int, height: int, first_pass_pixels: int, zoom: float) -> Size:
    """Returns the input size for `width` x `height` at `zoom` times the linear scale of the first pass."""
    scale = zoom * math.sqrt(first_pass_pixels / (width * height))
    return max(round(width * scale / STRIDE), 1) * STRIDE, max(round(height * scale / STRIDE), 1) * STRIDE


def fit_long_side(width: int, height: int, long_side: int) -> Size:
    """Scales `width` x `height` so that the longer side equals `long_side`."""
    scale = long_side / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def compute_padded_size(width: int, height: int, long_side: int) -> Size:
    """Returns the letterboxed input size of a YOLO network."""
    width, height = fit_long_side(width, height, long_side)
    return width + -width % STRIDE, height + -height % STRIDE
