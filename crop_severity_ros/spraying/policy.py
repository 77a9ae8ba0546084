"""A policy: what to do about each grade of one profile, within a product's label."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from crop_severity_ros.documents import Strict, VersionOne, read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.profile import Profile, load_profile

EXAMPLES = Path(__file__).parents[1] / "policies"
Action = Literal["nothing", "scout", "spray", "remove"]


class Response(Strict):
    action: Action
    rate_l_ha: float = Field(0, ge=0)
    note: str = ""

    @model_validator(mode="after")
    def _only_spraying_has_a_rate(self) -> "Response":
        if (self.action == "spray") != (self.rate_l_ha > 0):
            raise ValueError("the action spray needs a rate_l_ha above 0, and no other action takes one")
        return self


class Product(Strict):
    """Rates are of the liquid in the tank."""

    name: str = Field(min_length=1)
    authorisation: str = ""
    min_rate_l_ha: float = Field(gt=0)
    max_rate_l_ha: float = Field(gt=0, le=5000)
    amount_per_litre: float | None = Field(None, gt=0)
    amount_unit: Literal["L", "kg"] = "L"


class PolicyFile(Strict):
    format_version: VersionOne
    profile: str
    profile_hash: str
    product: Product
    margin_m: float = Field(ge=0, le=1)
    grades: dict[str, Response]

    @model_validator(mode="after")
    def _rates_are_on_the_label(self) -> "PolicyFile":
        low, high = self.product.min_rate_l_ha, self.product.max_rate_l_ha
        if low > high:
            raise ValueError("product.min_rate_l_ha is above product.max_rate_l_ha")
        for name, response in self.grades.items():
            if response.rate_l_ha and not low <= response.rate_l_ha <= high:
                raise ValueError(f"grades.{name}.rate_l_ha: {response.rate_l_ha:g} is outside {low:g} to {high:g}")
        return self


@dataclass(frozen=True)
class Policy:
    profile: Profile
    product: Product
    margin: float
    responses: tuple[Response, ...]
    """By grade."""


def load_policy(policy: str | Path) -> Policy:
    """An example by name, or a user's policy by path."""
    examples = {path.stem: path for path in EXAMPLES.glob("*.yaml")}
    path = examples.get(str(policy), Path(policy).expanduser())
    if not path.is_file():
        raise InputError(f"policy '{policy}' is neither a file nor one of {', '.join(sorted(examples))}")
    written = read_yaml(path, PolicyFile)
    profile = load_profile(written.profile, relative_to=path.parent)
    names = [grade.name for grade in profile.grades]
    if set(written.grades) != set(names):
        raise InputError(f"{path}: grades: must be exactly the profile's ({', '.join(names)})")
    if written.profile_hash != profile.hash:
        raise InputError(
            f"{path}: profile_hash: the policy was written for other limits than '{profile.name}' has. "
            f'Check its rates against them, then set profile_hash: "{profile.hash}"'
        )
    return Policy(profile, written.product, written.margin_m, tuple(written.grades[name] for name in names))
