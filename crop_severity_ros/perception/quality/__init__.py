"""Decides which parts of a frame could have shown a lesion."""

from crop_severity_ros.perception.quality.check import check_image_quality

__all__ = ["check_image_quality"]
