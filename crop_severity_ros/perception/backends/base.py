"""The backend protocol."""

from typing import Protocol

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.perception.input_size import Size

Outputs = tuple[Bytes, ...]
"""The resized input, then the network's outputs without their batch axis. Valid until the next run."""


class Backend(Protocol):
    description: str

    def run(self, bgr: Bytes, size: Size) -> Outputs: ...
