import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spray_bench import POLICY

from crop_severity_ros.simulation.field import PLANT_SPACING, Bed, Plant, generate_field
from crop_severity_ros.simulation.plant_outcomes import (
    categorise_plant,
    count_outcomes,
    list_plants_between,
    score_plants,
)
from crop_severity_ros.simulation.trial import run_trial
from crop_severity_ros.synthesis.beds import DISEASED


@pytest.mark.parametrize(
    ("severity", "expected"), [(0, "healthy"), (0.0001, "slight"), (0.009, "slight"), (0.01, "diseased")]
)
def test_a_plant_is_diseased_from_the_severity_that_the_policy_sprays(severity, expected):
    assert categorise_plant(Plant(0, 0, DISEASED, severity), POLICY) == expected


@pytest.mark.parametrize(
    ("x", "offset", "expected"),
    [(0.95, 0.09, True), (0.93, 0, False), (1.25, -0.09, True), (1.27, 0, False), (1.1, 0.11, False)],
)
def test_a_plant_is_sprayed_by_a_nozzle_within_10_cm_across_and_6_cm_along(x, offset, expected):
    is_open = np.array([[False], [True], [False]])
    (outcome,) = score_plants([Plant(x, offset, DISEASED, 1)], np.array([0, 1, 1.2]), is_open, np.zeros(1))
    assert outcome.is_sprayed == expected


@given(st.integers(0, 1000), st.integers(0, 3))
def test_each_period_of_the_bed_holds_each_plant_once(start_cm, period_count):
    plants = [Plant(x, 0, DISEASED, x) for x in (0.125, 1.625)]
    listed = list_plants_between(plants, 2, start_cm / 100, start_cm / 100 + 2 * period_count)
    assert sorted(plant.severity for plant in listed) == [0.125] * period_count + [1.625] * period_count


@pytest.mark.parametrize("frame_rate", [7, 12])
def test_with_true_grades_only_the_diseased_plants_are_sprayed(tmp_path, frame_rate):
    """At 7 Hz, the ground moves most of a plant spacing between frames, which must not read as reversing."""
    field = generate_field(0, Bed(24 * PLANT_SPACING), disease_fractions={DISEASED: 0.5}, pixel_size=0.001)
    result = run_trial(0, field, POLICY, tmp_path, (1.5, 1.5), frame_rate=frame_rate, drop_probability=0)
    counts = count_outcomes(result.plant_outcomes["ours"], POLICY)
    assert (counts["diseased_spared"], counts["healthy_sprayed"]) == (0, 0)
    assert min(counts["diseased_sprayed"], counts["healthy_spared"]) > 25
