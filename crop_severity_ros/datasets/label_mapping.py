"""Maps the class names in label files and weights to roles."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, get_args

from crop_severity_ros.errors import InputError

Role = Literal["leaf", "lesion", "diseased-leaf", "ignore"]
"""A `leaf` is healthy wherever no `lesion` is drawn. A `diseased-leaf` has lesions that may not have been drawn."""

_NAMES_BY_ROLE: dict[Role, tuple[str, ...]] = {
    "leaf": ("leaf", "leaflet", "healthy", "health", "healthy leaf", "healthy tissue", "aloe", "well"),
    "lesion": ("lesion", "spot", "symptom", "anthracnose", "anthracnose lesion", "disease", "bad"),
    "diseased-leaf": ("diseased leaf", "angular leafspot"),
    "ignore": ("background", "ignore"),
}


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


class LabelMapping:
    """Ignores letter case, spaces, hyphens and underscores. `format_override` formats an override for errors."""

    def __init__(
        self,
        overrides: Mapping[str, str] | None = None,
        format_override: Callable[[str, str], str] = "--label '{}={}'".format,
    ) -> None:
        self._format_override = format_override
        self._roles = {_normalize_name(name): role for role, names in _NAMES_BY_ROLE.items() for name in names}
        roles: dict[str, Role] = {_normalize_name(role): role for role in get_args(Role)} | {"healthytissue": "leaf"}
        for name, role in (overrides or {}).items():
            if _normalize_name(role) not in roles:
                raise InputError(
                    f"{format_override(name, role)}: the meaning must be one of {', '.join(get_args(Role))}"
                )
            self._roles[_normalize_name(name)] = roles[_normalize_name(role)]

    def get_role(self, name: str) -> Role:
        if _normalize_name(name) not in self._roles:
            known = "; ".join(f"{role}: {', '.join(names)}" for role, names in _NAMES_BY_ROLE.items())
            example = self._format_override(name, "lesion")
            raise InputError(f"unknown label '{name}'. Give its meaning, as in {example}. Known are {known}")
        return self._roles[_normalize_name(name)]
