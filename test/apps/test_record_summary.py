import json
from dataclasses import replace
from datetime import datetime

import pytest
import shapely
from spray_bench import POLICY, Bench, Patch, in_degrees, rig_with


def layer(path):
    return [
        (shapely.geometry.shape(each["geometry"]), each["properties"])
        for each in json.loads(path.read_text())["features"]
    ]


def test_a_job_becomes_a_summary_and_layers_on_the_earth(cli, tmp_path):
    policy = replace(POLICY, product=POLICY.product.model_copy(update={"amount_per_litre": 0.01}))
    patches = [Patch(3.07, 3.93, 4, -1, 1), Patch(4.5, 4.6, 1, 0.2, 0.3)]
    with Bench(tmp_path / "job", patches, rig_with(antenna={"x": -1, "y": 0}), policy) as bench:
        bench.odom_yaw = 2
        bench.run(6, feedback=lambda answer: answer)
    facts = ("--crop", "fraan", "--place", "North field", "--authorisation", "00-123")
    cli("record", tmp_path / "job", "--out", out := tmp_path / "out", *facts)

    summary = json.loads((out / "summary.json").read_text())
    named = [summary[key] for key in ("product", "authorisation_number", "place", "crop_eppo_code", "date")]
    assert named == ["water", "00-123", "North field", "FRAAN", datetime.fromtimestamp(1.8e9).date().isoformat()]
    assert (summary["treated_area_ha"], summary["product_amount_per_ha"]) == pytest.approx((1e-4, 2.22), rel=0.03)
    assert summary["saved_l"] == pytest.approx(summary["areas_m2"]["seen clean"] * 222e-4, abs=1e-3)
    sprayed = shapely.union_all([shape for shape, facts in layer(out / "dose.geojson") if facts["rate_l_ha"]])
    assert shapely.hausdorff_distance(sprayed, in_degrees(shapely.box(3, -0.5, 4, 0.5))) < 5e-7
    assert any(
        facts["grade_name"] == "heavy" and shape.within(sprayed.buffer(1e-8))
        for shape, facts in layer(out / "severity.geojson")
    )
    ((plant, facts),) = layer(out / "plants.geojson")
    assert plant.distance(in_degrees(shapely.Point(4.55, 0.25))) < 5e-7
    assert (out / "field.png").stat().st_size > 10_000


def test_a_job_that_never_moved_says_what_is_missing(cli, tmp_path):
    with Bench(tmp_path / "job"):
        pass
    assert "not given: use --crop" in cli("record", tmp_path / "job", "--out", tmp_path / "out")
    assert "holds no record" in cli("record", tmp_path / "out", "--out", tmp_path / "out", status=2)
