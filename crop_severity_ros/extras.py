"""Says how to install an optional part that is missing."""

import importlib.util

from crop_severity_ros.errors import InputError

_MODULES = {
    "torch": ("torch", "timm", "safetensors"),
    "train": ("torch", "timm", "nncf", "onnxruntime"),
    "ultralytics": ("torch", "safetensors", "ultralytics"),
}


def lacking(*extras: str) -> str | None:
    missing = sorted({name for extra in extras for name in _MODULES[extra] if not importlib.util.find_spec(name)})
    install = f"in the project, run make setup or pip install '.[{','.join(extras)}]'"
    return f"{', '.join(missing)} not installed; {install}" if missing else None


def require(purpose: str, *extras: str) -> None:
    if missing := lacking(*extras):
        raise InputError(f"{purpose}: {missing}")
