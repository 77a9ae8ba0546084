"""Reads the YAML and JSON files that users write, into validated values."""

import json
import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from crop_severity_ros.errors import InputError

MAX_YAML_BYTES = 256 << 10
Schema = TypeVar("Schema", bound=BaseModel)

VersionOne = Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)]


class Strict(BaseModel):
    """A misspelt key is an error rather than a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class _Loader(yaml.SafeLoader):
    """Leaves all but plain integers as text for the schema to read. YAML 1.1 takes 0177 for 127 and `no` for false."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """PyYAML lets the last of two equal keys win, which would hide half of an edit to a rate or a limit."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"^(0|[1-9][0-9]{0,8})$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), None)


def validated(values: object, schema: type[Schema], source: object) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = [
            ": ".join(filter(None, [".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")]))
            for item in error.errors()[:12]
        ]
        raise InputError(f"{source}: {'; '.join(problems)}") from None


def _read(path: Path, parse: Callable[[bytes], object], max_bytes: int) -> object:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise ValueError(f"larger than the limit of {max_bytes >> 10} KiB")
        if not content.strip():
            raise ValueError("the file is empty")
        return parse(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: not UTF-8 text at byte {error.position}; save it as UTF-8") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None


def _parse_yaml(content: bytes) -> object:
    """Text copied from a web page is often indented with no-break spaces."""
    return yaml.load(content.replace("\N{NO-BREAK SPACE}".encode(), b" "), _Loader)


def read_yaml(path: Path, schema: type[Schema]) -> Schema:
    return validated(_read(path, _parse_yaml, MAX_YAML_BYTES), schema, path)


def read_json(path: Path, schema: type[Schema], max_bytes: int) -> Schema:
    return validated(_read(path, json.loads, max_bytes), schema, path)
