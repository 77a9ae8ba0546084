"""Selects the backend for a `device` string."""

import ctypes
import re
from collections.abc import Collection

from crop_severity_ros.errors import InputError
from crop_severity_ros.extras import lacking
from crop_severity_ros.perception.backends.base import Backend
from crop_severity_ros.perception.input_size import Size
from crop_severity_ros.perception.model_directory import ModelDirectory


def _find_missing_cuda_requirement(index: int, extra: str) -> str | None:
    # The driver is asked first, because importing torch takes seconds and hundreds of megabytes.
    try:
        if ctypes.CDLL("nvcuda.dll" if hasattr(ctypes, "windll") else "libcuda.so.1").cuInit(0):
            return "the NVIDIA driver finds no GPU"
    except OSError:
        return "no NVIDIA driver"
    if missing := lacking(extra):
        return missing
    import torch

    gpu_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return None if index < gpu_count else f"torch {torch.__version__} sees {gpu_count} GPUs"


def resolve_torch_device(device: str, extra: str) -> str | None:
    """Returns torch's name for `device`, or None for OpenVINO. `extra` is the package extra that the network needs."""
    if not re.fullmatch(r"auto|cpu|cpu-float|cuda(:\d+)?", device):
        raise InputError(f"device '{device}' is not one of auto, cpu, cuda, cuda:N, cpu-float")
    if device == "cpu":
        return None
    missing = lacking(extra) if device == "cpu-float" else _find_missing_cuda_requirement(int(device[5:] or 0), extra)
    if missing and device != "auto":
        raise InputError(f"device '{device}' cannot be used: {missing}")
    return None if missing else {"auto": "cuda", "cpu-float": "cpu"}.get(device, device)


def open_backend(model: ModelDirectory, device: str, threads: int, static_sizes: Collection[Size] = ()) -> Backend:
    """`static_sizes` are the input sizes for which a backend may compile a faster, static-shape network."""
    if torch_device := resolve_torch_device(device, "ultralytics" if model.card.architecture else "torch"):
        from crop_severity_ros.perception.backends.torch_backend import open_torch_backend

        return open_torch_backend(model, torch_device)
    from crop_severity_ros.perception.backends.openvino_backend import OpenVinoBackend

    return OpenVinoBackend(model, threads, static_sizes)
