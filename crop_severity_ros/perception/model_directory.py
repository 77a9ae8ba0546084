"""A model directory: a card, weights for torch and an int8 network for OpenVINO."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from crop_severity_ros.datasets.label_mapping import Role
from crop_severity_ros.documents import Strict, read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.networks.architecture import VARIANTS, Architecture, Method

BUILT_IN = Path(__file__).parents[1] / "models"
CARD_FILE, WEIGHTS_FILE, INT8_FILE = "card.yaml", "weights.safetensors", "int8.onnx"
INPUT_PIXELS = 384 * 288
DEFAULT_LEAF_LENGTH_PIXELS = (60, 400)
PIPELINE_CLASSES: dict[str, tuple[Role, ...]] = {
    "default": ("leaf", "lesion"),
    "carafe-se": ("leaf", "diseased-leaf"),
    "dedb": ("leaf", "lesion"),
}


class ModelCard(Strict):
    format_version: Literal[1] = 1
    name: str
    pipeline: Literal["default"] | Method = "default"
    architecture: Architecture | None = None
    """Of the papers' pipelines only."""
    classes: tuple[Role, ...] = PIPELINE_CLASSES["default"]
    input_pixels: int = Field(INPUT_PIXELS, ge=64 * 64, le=1280 * 1280)
    """The input area of the first pass. The papers' pipelines fit the frame into a square of this area."""
    leaf_length_pixels: tuple[PositiveInt, PositiveInt] = DEFAULT_LEAF_LENGTH_PIXELS
    """The minimum and maximum leaf length that the network was trained for, in network input pixels."""
    training: str
    training_data: dict[str, str]
    """Each set's name and credit."""
    figures: dict[str, float] = Field(default_factory=dict)
    figures_method: str = ""

    @model_validator(mode="after")
    def _validate_pipeline(self) -> "ModelCard":
        if self.classes != PIPELINE_CLASSES[self.pipeline]:
            raise ValueError(
                f"the classes of pipeline {self.pipeline} are {', '.join(PIPELINE_CLASSES[self.pipeline])}"
            )
        if (self.architecture is None) != (self.pipeline == "default"):
            raise ValueError("the papers' pipelines need an architecture, and default has none")
        if self.leaf_length_pixels[0] >= self.leaf_length_pixels[1]:
            raise ValueError(f"leaf_length_pixels is {list(self.leaf_length_pixels)}; expected [minimum, maximum]")
        return self


@dataclass(frozen=True)
class ModelDirectory:
    path: Path
    card: ModelCard
    name: ModelName


def list_built_in_models() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(BUILT_IN.rglob(CARD_FILE))}


def create_model_name(name: str, content: bytes) -> ModelName:
    return ModelName(name, hashlib.sha256(content).hexdigest()[:12])


def open_model(model: str | Path) -> ModelDirectory:
    """A built-in model by name, or a user's model directory by path."""
    built_in = list_built_in_models()
    path = built_in.get(str(model), Path(model).expanduser())
    if not path.is_dir() and model in VARIANTS:
        raise InputError(
            f"the weights of '{model}' are under the AGPL-3.0, so pip does not install them; "
            f"give the path of crop_severity_ros/models/agpl/{model} in the project's source"
        )
    if not path.is_dir():
        raise InputError(f"model '{model}' is neither a model folder, a .pt file nor one of: {', '.join(built_in)}")
    if missing := [name for name in (CARD_FILE, WEIGHTS_FILE, INT8_FILE) if not (path / name).is_file()]:
        raise InputError(f"{path}: the model folder lacks {' and '.join(missing)}")
    card = read_yaml(path / CARD_FILE, ModelCard)
    content = str(card.input_pixels).encode() + (path / WEIGHTS_FILE).read_bytes() + (path / INT8_FILE).read_bytes()
    if card.leaf_length_pixels != DEFAULT_LEAF_LENGTH_PIXELS:  # A card without the field keeps its hash.
        content += str(card.leaf_length_pixels).encode()
    return ModelDirectory(path, card, create_model_name(card.name, content))
