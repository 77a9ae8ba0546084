"""The settings of a training run, and the schema of a recipe file."""

from fnmatch import fnmatchcase
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from crop_severity_ros.documents import Strict, VersionOne

SceneType = Literal[
    "photo", "mosaic", "bed", "distant_bed", "single_leaf", "succulents", "succulent_macro", "background"
]


def matches_any(sample_name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(sample_name, pattern) for pattern in patterns)


class TrainingConfig(Strict):
    """Training ends after `step_count` steps or `max_seconds` of work, whichever comes first."""

    seed: NonNegativeInt = 0
    step_count: PositiveInt | None = None
    max_seconds: PositiveFloat | None = None
    learning_rate: PositiveFloat = 2e-3
    optimizer: Literal["adamw", "sgd"] = "adamw"
    weight_decay: NonNegativeFloat = 0.05
    max_gradient_norm: PositiveFloat = 5.0
    ema_decay: float = Field(0.998, gt=0, lt=1)
    """Per step. The result of training is the exponential moving average of the weights."""
    validation_count: PositiveInt = 10
    """The number of validations, at equal intervals."""
    freeze_batch_norm: bool = False
    """Keeps the running statistics of the initial weights."""

    @model_validator(mode="after")
    def _check_duration(self) -> "TrainingConfig":
        if not (self.step_count or self.max_seconds):
            raise ValueError("expected step_count or max_seconds, but neither is set")
        return self

    def compute_progress(self, step: int, elapsed_seconds: float) -> float:
        limits = ((step, self.step_count), (elapsed_seconds, self.max_seconds))
        return min(max(value / limit for value, limit in limits if limit), 1)


class BatchConfig(Strict):
    size: PositiveInt
    side: int = Field(ge=64, multiple_of=32)
    new_scenes: PositiveInt | None = None
    """Per step. If set, batches are drawn from a replay buffer of the last `buffer_steps` steps' scenes."""
    buffer_steps: PositiveInt = 128


class Source(Strict):
    """The photos whose names match the glob `pattern`, and their uses."""

    pattern: str
    weight: NonNegativeFloat
    """The relative frequency as a crop."""
    cutout_weight: NonNegativeFloat = 0
    """The relative frequency as the source of a pasted leaf."""
    symptom_probability: float = Field(0, ge=0, le=1)
    """The probability that a crop gets synthetic lesions."""
    lesion_donor: bool = False
    background: bool = False

    def matches(self, sample_name: str) -> bool:
        return fnmatchcase(sample_name, self.pattern)


class SceneConfig(Strict):
    sources: tuple[Source, ...] = Field(min_length=1)
    scene_weights: dict[SceneType, NonNegativeFloat] = Field(min_length=1)
    distractor_probability: float = Field(0.12, ge=0, le=1)
    soil_splash_probability: float = Field(0.04, ge=0, le=1)


class Stage(Strict):
    training: TrainingConfig
    batch: BatchConfig
    scenes: SceneConfig
    miss_weight: NonNegativeFloat = 0
    """The weight, in the validation score, of the fraction of diseased photos in which no lesion is found."""


class Recipe(Strict):
    format_version: VersionOne
    sets: tuple[str, ...] = Field(min_length=1)
    initial_model: str | None = None
    """The hash of the model that the student starts from. Without it, the student starts from ImageNet weights."""
    excluded: tuple[str, ...] = ()
    """Glob patterns of sample names that the student never sees."""
    teacher: Stage | None = None
    student: Stage
    refinement: Stage | None = None
    """Continues from the student's best checkpoint, with other scenes."""
