import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spray_bench import EVERYWHERE, POLICY, Patch, any_open, rig_with

from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.advice import warnings_for
from crop_severity_ros.spraying.demand import dose
from crop_severity_ros.spraying.policy import EXAMPLES, load_policy
from crop_severity_ros.spraying.state import State


@pytest.mark.parametrize(("grade", "rate"), [(0, 0), (1, 0), (2, 133.2), (3, 177.6), (4, 222)])
@pytest.mark.parametrize("speed", [0.8, 1.9])
def test_duty_gives_the_rate_of_the_grade_at_any_speed(make_bench, grade, rate, speed):
    command = make_bench(EVERYWHERE._replace(grade=grade)).run(1.5, speed)[-1]
    litres_a_minute = rate * (speed * 3.6) * 0.125 / 600
    assert command.duty * 0.333 == pytest.approx([litres_a_minute] * 8)
    assert command.rate == pytest.approx([rate] * 8)


@given(st.floats(111, 222), st.floats(0.01, 15), st.floats(0, 1), st.floats(0.01, 50))
def test_no_valve_and_no_speed_exceeds_the_label(due, speed, min_duty, flow):
    boom = rig_with({"min_duty": min_duty, "flow_l_min": flow}).boom
    (duty,), (rate,), (state,) = dose(np.array([due]), np.array([speed]), boom, POLICY.product)
    assert duty == 0 or min_duty <= duty <= 1
    assert rate == pytest.approx(duty * flow * 600 / (speed * 3.6 * boom.spacing))
    assert rate <= 222
    assert (state == State.SPRAYING) == (rate >= 0.98 * due)


@pytest.mark.parametrize(
    ("speed", "state", "duty", "warning"),
    [(3.0, State.SPRAYING_SHORT, 1, "only up to 2.00 m/s"), (0.35, State.TOO_SLOW, 0, "below 0.40 m/s")],
)
def test_a_duty_outside_the_valves_range_is_reported(make_bench, speed, state, duty, warning):
    bench = make_bench(EVERYWHERE)
    command = bench.run(2.5, speed)[-1]
    assert (command.state[3], command.duty[3]) == (state, duty)
    assert warning in " ".join(warnings_for(bench.sprayer, bench.time, {state}))


def test_on_off_valves_open_fully_or_not_at_all(make_bench):
    bench = make_bench(Patch(2, 2.3, grade=2), rig=rig_with({"min_duty": 1, "flow_l_min": 0.12}))
    assert {float(duty) for command in bench.run(3) for duty in command.duty} == {0, 1}


def test_plants_to_scout_or_remove_are_listed_once_and_not_sprayed(make_bench):
    patches = [Patch(2, 2.1, 1, 0.2, 0.3), Patch(3, 3.1, 4, -0.3, -0.2), Patch(3.1, 3.15, 2, -0.3, -0.2)]
    bench = make_bench(*patches, policy=load_policy("aloe_anthracnose_water"))
    assert not any_open(bench.run(4))
    watch, remove = bench.sprayer.plants
    assert (watch.action, watch.note, remove.action) == ("scout", "Watch this plant.", "remove")
    assert (watch.x, watch.y, remove.x, remove.y) == pytest.approx((2.05, 0.25, 3.05, -0.25), abs=0.03)


@pytest.mark.parametrize("path", EXAMPLES.glob("*.yaml"), ids=lambda path: path.stem)
def test_the_examples_are_for_water(path):
    assert load_policy(path.stem).product.name == "water"


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("rate_l_ha: 177.6", "rate_l_ha: 1776", "grades.moderate.rate_l_ha"),
        ("rate_l_ha: 177.6", "rate_l_ha: 17", "grades.moderate.rate_l_ha"),
        ("rate_l_ha: 177.6", "rate_l_ha: 177,6", "grades.moderate"),
        ("rate_l_ha: 177.6", "rate_l_ha: .nan", "grades.moderate.rate_l_ha"),
        ("rate_l_ha: 177.6", "rate_l_ha: 0177", None),
        (", rate_l_ha: 177.6", "", "grades.moderate"),
        ("action: scout", "action: burn", "grades.trace.action"),
        ("  healthy: {action: nothing}\n", "", "grades: must be exactly"),
        ("min_rate_l_ha: 111", "min_rate_l_ha: 333", "product.min_rate_l_ha"),
        ("margin_m: 0.05", "margin_m: 5", "margin_m"),
        ("margin_m: 0.05", "margin_m: yes", "margin_m"),
        ('profile_hash: "c3', 'profile_hash: "00', "profile_hash"),
    ],
)
def test_a_policy_reads_as_meant_or_names_the_field(tmp_path, old, new, field):
    text = (EXAMPLES / "general_water.yaml").read_text()
    assert old in text
    (path := tmp_path / "policy.yaml").write_text(text.replace(old, new))
    if field is None:
        assert load_policy(path).responses[3].rate_l_ha == 177
    else:
        with pytest.raises(InputError, match=field):
            load_policy(path)
