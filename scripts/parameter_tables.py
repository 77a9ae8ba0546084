"""Writes docs/parameters.md from the nodes' declarations."""

from pathlib import Path

from crop_severity_ros.nodes.declarations import Declaration, declarations
from crop_severity_ros.nodes.settings import DoseSettings, SeveritySettings, SimulatorSettings

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"
INTRODUCTION = """# Parameters

Parameters are read once, at the start. A misspelt name or a value out of range stops the node and is named.
`make docs` writes this page from `nodes/settings.py` and `spraying/rig.py`.

For the dose node, each name in `cameras` has its own group of `<camera>.*`. The `antenna.*` group is optional as a
whole; giving it makes the node take `fix`. Positions are in the odometry's child frame: x forward, y left, z up from
the ground.
"""


def row(declared: Declaration) -> str:
    field = declared.field
    default = "required" if field.is_required() else "unset" if field.default in (None, "") else f"`{field.default}`"
    return f"| `{declared.name}` | {default} | {declared.allowed} | {field.description} |\n"


def page() -> str:
    text = INTRODUCTION
    for node, schema in {"severity": SeveritySettings, "dose": DoseSettings, "simulator": SimulatorSettings}.items():
        text += f"\n## {node}\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|\n"
        text += "".join(map(row, declarations(schema, {"cameras": ["<camera>"]})))
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
