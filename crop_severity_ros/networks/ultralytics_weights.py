"""Reads a user's Ultralytics weights without running any code from the file."""

from pathlib import Path

import torch
from ultralytics.nn.tasks import SegmentationModel, torch_safe_load

from crop_severity_ros.errors import InputError

_DEFAULT_SIDE = 640


def read_ultralytics(path: Path) -> tuple[SegmentationModel, int]:
    """The model, and the longer side of the pictures that it was trained on."""
    if torch.__version__ < "2.6":  # torch compares its version as numbers.
        raise InputError(f"{path}: torch {torch.__version__} cannot read such a file safely; that needs 2.6 or later")
    try:
        stored, _ = torch_safe_load(str(path.resolve()), safe_only=True)
    except Exception as error:  # A file from anywhere can make the unpickler raise anything.
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: damaged, or holds more than Ultralytics' own layers ({cause})") from None
    model = stored.get("ema") or stored.get("model")
    if not isinstance(model, SegmentationModel):
        raise InputError(f"{path}: not a segmentation model; boxes cannot give an area")
    side = (stored.get("train_args") or {}).get("imgsz", _DEFAULT_SIDE)
    return model.float().eval(), max(side) if isinstance(side, list | tuple) else side
