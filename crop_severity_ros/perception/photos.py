"""The public functions for reading photos."""

from crop_severity_ros.imaging.decoding import decode_reduced, read_photo

__all__ = ["decode_reduced", "read_photo"]
