"""Creates the segmenter for a `model` and a `device`."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import math
from pathlib import Path

from crop_severity_ros.datasets.label_mapping import LabelMapping, Role
from crop_severity_ros.documents import Strict, VersionOne, read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.extras import require
from crop_severity_ros.grading.profile import HsvRanges, Profile, load_profile
from crop_severity_ros.perception.backends.factory import open_backend, resolve_torch_device
from crop_severity_ros.perception.input_size import COMMON_FRAME_SIZES, compute_padded_size
from crop_severity_ros.perception.model_directory import create_model_name, open_model
from crop_severity_ros.perception.segmenters.base import Segmenter
from crop_severity_ros.perception.segmenters.leafnet import LeafNetSegmenter
from crop_severity_ros.perception.segmenters.yolo import YoloSegmenter


class _ClassesFile(Strict):
    format_version: VersionOne
    classes: dict[str, str]


def _get_hsv_ranges(profile: Profile) -> HsvRanges:
    ranges = profile.hsv or load_profile("strawberry_angular_leaf_spot").hsv
    assert ranges
    return ranges


def _read_roles(weights_path: Path, class_names: list[str]) -> list[Role]:
    classes_path = weights_path.with_suffix(".classes.yaml")
    overrides = read_yaml(classes_path, _ClassesFile).classes if classes_path.exists() else {}
    mapping = LabelMapping(overrides, lambda name, role: f"'{name}: {role}' under 'classes' in {classes_path}")
    roles = [mapping.get_role(name) for name in class_names]
    if "diseased-leaf" not in roles and not {"leaf", "lesion"} <= set(roles):
        raise InputError(
            f"{weights_path}: its classes ({', '.join(class_names)}) cannot give a severity, which takes a leaf and a "
            f"lesion, or a diseased-leaf to search by colour; give their meanings in {classes_path}"
        )
    return roles


def _open_ultralytics_weights(path: Path, profile: Profile, device: str) -> Segmenter:
    """The weights state no leaf length range, so they run only at their training size."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    require(str(path), "ultralytics")
    from crop_severity_ros.networks.ultralytics_weights import read_ultralytics
    from crop_severity_ros.networks.yolo import DeployedYolo
    from crop_severity_ros.perception.backends.torch_backend import TorchBackend

    network, input_side = read_ultralytics(path)
    roles = _read_roles(path, [str(name) for name in network.names.values()])
    backend = TorchBackend(DeployedYolo(network), resolve_torch_device(device, "ultralytics") or "cpu")
    name = create_model_name(path.stem, path.read_bytes() + str(roles).encode())
    return YoloSegmenter(name, backend, input_side, roles, _get_hsv_ranges(profile))


def open_segmenter(model: str | Path, profile: Profile, device: str, thread_count: int) -> Segmenter:
    if Path(model).suffix == ".pt":
        return _open_ultralytics_weights(Path(model).expanduser(), profile, device)
    directory = open_model(model)
    card = directory.card
    if card.pipeline == "default":
        return LeafNetSegmenter(directory, device, thread_count)
    input_side = math.isqrt(card.input_pixels)
    static_sizes = [compute_padded_size(*size, input_side) for size in COMMON_FRAME_SIZES]
    backend = open_backend(directory, device, thread_count, static_sizes)
    hsv_ranges = _get_hsv_ranges(profile)
    return YoloSegmenter(directory.name, backend, input_side, card.classes, hsv_ranges, card.leaf_length_pixels)
