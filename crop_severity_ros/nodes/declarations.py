"""A settings class as a flat list of dotted parameter names. Needs no ROS."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}


class Declaration(NamedTuple):
    name: str
    path: tuple[str, ...]
    """Where its value goes in the settings."""
    field: FieldInfo

    @property
    def lists_groups(self) -> bool:
        """Its value names groups of further parameters, as `cameras` does."""
        return get_origin(self.field.annotation) is dict

    @property
    def allowed(self) -> str:
        if get_origin(self.field.annotation) is Literal:
            return ", ".join(get_args(self.field.annotation))
        rules = self.field.metadata
        return ", ".join(
            f"{s} {getattr(rule, key):g}" for rule in rules for key, s in _BOUNDS.items() if hasattr(rule, key)
        )


def declarations(
    schema: type[BaseModel], given: Mapping[str, Any], prefix: str = "", path: tuple[str, ...] = ()
) -> Iterator[Declaration]:
    for name, field in schema.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        group: Any = next((kind for kind in kinds if hasattr(kind, "model_fields")), None)
        declaration = Declaration(prefix + name, (*path, name), field)
        if group is None or declaration.lists_groups:
            yield declaration
        if group and declaration.lists_groups:
            members = given.get(name)
            for member in map(str, members) if isinstance(members, list) else []:
                yield from declarations(group, given, f"{member}.", (*path, name, member))
        elif group:
            yield from declarations(group, given, f"{prefix}{name}.", (*path, name))
