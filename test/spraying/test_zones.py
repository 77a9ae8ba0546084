import json

import numpy as np
import pytest
import shapely
from spray_bench import EVERYWHERE, WIDE, Bench, Patch, any_open, in_degrees, reasons, rig_with

from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.state import State
from crop_severity_ros.spraying.zones import load_zones

WITH_FIX = rig_with(antenna={"x": -1.5, "y": 0.4})
POND = shapely.box(6, -5, 7, 5)


def gap_around_pond(bench):
    starts, ends = bench.sprays(3).T
    return 6 - ends[starts < 7].max(), starts[ends > 6].min() - 7


@pytest.mark.parametrize("odom_yaw", [0, 2.5])
def test_a_zone_stays_dry_whichever_way_odometry_points(make_bench, odom_yaw):
    bench = make_bench(EVERYWHERE, rig=WITH_FIX, zones=POND)
    bench.odom_yaw = odom_yaw
    assert any(command.state[3] == State.NO_SPRAY_ZONE for command in bench.run(9))
    assert all(0.02 < gap < 0.6 for gap in gap_around_pond(bench))


def test_a_zone_beside_the_row_closes_only_the_nozzles_near_it(make_bench):
    last = make_bench(EVERYWHERE, rig=WITH_FIX, zones=shapely.box(0, 0.5, 20, 5)).run(6)[-1]
    assert (last.state[0], last.state[7]) == (State.NO_SPRAY_ZONE, State.SPRAYING)


def test_a_degraded_fix_widens_the_zone(make_bench):
    bench = make_bench(EVERYWHERE, rig=WITH_FIX, zones=POND)
    bench.run(3)
    bench.run(7, fix=0.2)
    assert all(gap > 0.6 for gap in gap_around_pond(bench))


@pytest.mark.parametrize(
    ("fix", "within", "words"), [(None, 150, "no position fix"), (0.6, 0, "max_error"), (np.inf, 0, "no fix")]
)
def test_a_missing_or_poor_fix_closes(make_bench, fix, within, words):
    bench = make_bench(EVERYWHERE, rig=WITH_FIX, zones=shapely.box(50, 50, 60, 60))
    assert bench.run(3)[-1].duty.all()
    commands = bench.run(2, fix=fix)
    assert not any_open(commands[within:])
    assert words in reasons(commands[-1])
    assert bench.run(0.5)[-1].duty.all()


def test_nothing_opens_until_the_heading_is_known(make_bench):
    commands = make_bench(EVERYWHERE, rig=WITH_FIX, zones=POND).run(4, fix=0.4)
    assert not any_open(commands)
    assert "heading" in reasons(commands[-1])


def test_zones_need_an_antenna(make_bench):
    with pytest.raises(InputError, match="antenna"):
        make_bench(zones=POND)


def test_zones_far_away_are_taken_for_swapped_coordinates(make_bench):
    commands = make_bench(EVERYWHERE, rig=WITH_FIX, zones=shapely.box(9e5, 0, 9.1e5, 10)).run(3)
    assert not any_open(commands)
    assert "longitude before latitude" in reasons(commands[-1])


def test_after_a_restart_the_fix_keeps_treated_ground_from_a_second_dose(tmp_path):
    treated, new = Patch(3, 3.5, **WIDE), Patch(5, 5.5, **WIDE)
    with Bench(tmp_path, [treated], WITH_FIX) as first:
        assert any_open(first.run(4))
    with Bench(tmp_path, [treated, new], WITH_FIX) as second:
        second.odom_yaw, second.odom_shift = 1.0, 30 + 2j
        second.run(6)
    np.testing.assert_allclose(second.sprays(3), [[4.93, 5.57]], atol=0.025)


def feature(shape):
    return {"type": "Feature", "properties": {"name": "Étang"}, "geometry": shape and shape.__geo_interface__}


def test_zones_are_read_as_gis_programs_write_them(tmp_path):
    pond, ditch = in_degrees(POND), in_degrees(shapely.LineString([(0, 9), (9, 9)]))
    features = [feature(shapely.force_3d(shapely.MultiPolygon([pond]), 400)), feature(ditch)]
    text = json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
    (path := tmp_path / "zones.geojson").write_text(text, "utf-8-sig")
    zones = load_zones(path)
    assert all(zones.intersects(point) for point in (pond.centroid, shapely.Point(ditch.coords[0])))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"type": "FeatureCollection", "features": []}, "no zone"),
        ({"type": "FeatureCollection", "features": [feature(POND), feature(None)]}, "feature 2 has no geometry"),
        ({"type": "Polygon"}, "not GeoJSON"),
        (feature(shapely.box(4e5, 5e6, 4.1e5, 5.1e6)), "EPSG:4326"),
    ],
)
def test_a_zones_file_that_protects_nothing_is_refused(tmp_path, document, cause):
    (path := tmp_path / "zones.geojson").write_text(json.dumps(document))
    with pytest.raises(InputError, match=cause):
        load_zones(path)
