"""Weights in a safetensors file."""

from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from crop_severity_ros.errors import InputError

Network = TypeVar("Network", bound=nn.Module)


def load_weights(network: Network, path: Path) -> Network:
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError):
        raise InputError(f"{path}: damaged, or not the weights of this network") from None
    return network.eval()


def serialize_weights(network: nn.Module) -> bytes:
    """Kernels in half precision, which halves the file."""
    state = network.state_dict()
    return save({name: (each.half() if each.ndim > 1 else each).contiguous() for name, each in state.items()})
