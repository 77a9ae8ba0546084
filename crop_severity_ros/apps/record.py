"""crop-severity record"""

import json
import re
from argparse import Namespace
from datetime import datetime
from typing import Any

from crop_severity_ros.apps.record_maps import FieldMap
from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.coverage import Coverage, Outcome

_FROM_THE_USER = {
    "authorisation_number": "--authorisation",
    "place": "--place",
    "crop_eppo_code": "--crop",
    "product_amount_per_ha": "product.amount_per_litre in the policy",
}


def _summary(coverage: Coverage, field: FieldMap, options: Namespace) -> dict[str, Any]:
    """The fields of the annex to Regulation (EU) 2023/564 come first."""
    product, areas = coverage.header.product, coverage.areas()
    treated = (areas[Outcome.CONFIRMED] + areas[Outcome.COMMANDED]) / 1e4
    litres = sum(strip.litres for strip in coverage.strips)
    rate = litres / treated if treated else None
    moments = [datetime.fromtimestamp(time).astimezone() for time in coverage.times]
    start, end = min(moments, default=None), max(moments, default=None)
    return {
        "format_version": 1,
        "product": product.name,
        "authorisation_number": options.authorisation or product.authorisation or None,
        "date": start and start.date().isoformat(),
        "start": start and start.isoformat(timespec="seconds"),
        "end": end and end.isoformat(timespec="seconds"),
        "product_amount_per_ha": rate and product.amount_per_litre and round(rate * product.amount_per_litre, 4),
        "product_amount_unit": product.amount_unit,
        "tank_liquid_l_ha": rate and round(rate, 1),
        "place": options.place or None,
        "centre": field.centre,
        "treated_area_ha": round(treated, 7),
        "crop_eppo_code": options.crop.upper() or None,
        "growth_stage_bbch": options.growth_stage or None,
        "tank_liquid_l": round(litres, 4),
        "nozzle_tests_l": round(coverage.test_litres, 4),
        "saved_l": round(areas[Outcome.CLEAN] / 1e4 * product.max_rate_l_ha, 4),
        "areas_m2": {outcome.value: round(area, 3) for outcome, area in areas.items()},
        "sprayed_short_m2": round(sum(strip.shape.area for strip in coverage.strips if strip.short), 3),
        "plants_flagged": len(coverage.plants),
        "every_position_from_a_fix": field.all_fixed,
    }


def run(options: Namespace) -> int:
    if options.crop and not re.fullmatch(r"[A-Za-z0-9]{5,6}", options.crop):
        raise InputError(f"--crop {options.crop}: an EPPO code has five or six letters and digits, such as FRAAN")
    coverage = Coverage(options.record)
    field = FieldMap(coverage)
    summary = _summary(coverage, field, options)
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "summary.json").write_text(
        json.dumps(summary, indent=1, ensure_ascii=False), "utf-8", "backslashreplace"
    )
    field.write_layers(options.out)
    field.write_plants(options.out / "plants.csv")
    field.draw(options.out / "field.png")
    for name, value in list(summary.items())[1:]:
        if isinstance(value, dict):
            print(name, *(f"  {part:32}{amount}" for part, amount in value.items()), sep="\n")
        else:
            missing = f"not given: use {_FROM_THE_USER[name]}" if name in _FROM_THE_USER else "-"
            print(f"{name:34}{missing if value is None else value}")
    if not field.all_fixed:
        print("Ground without a position fix is drawn to scale at 0° N, 0° E.")
    print(
        f"Wrote summary.json, severity.geojson, dose.geojson, plants.geojson, plants.csv and field.png in {options.out}"
    )
    return 0
