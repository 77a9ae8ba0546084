import numpy as np
import pytest

from crop_severity_ros.simulation.deposit import DepositGrid, Nozzles, compute_metrics
from crop_severity_ros.simulation.field import Bed, generate_bare_field
from crop_severity_ros.simulation.valves import simulate_valves
from crop_severity_ros.simulation.vehicle import simulate_motion


def score_spray(start, end, duty):
    """One leaf from 2 to 2.3 m under nozzle 3, passed at 1 m/s; that nozzle flows from `start` to `end`."""
    random = np.random.default_rng(0)
    field = generate_bare_field(random, Bed(4), [[np.zeros((8, 8, 3), np.uint8)]], pixel_size=0.001)
    columns, rows = np.ceil(field.convert_to_pixels(np.array([2.3, 2]), np.array([0.07, 0.055]))).astype(int)
    field.labels[slice(*rows), slice(*columns)] = 2
    motion = simulate_motion(random, field.bed, 4, (1, 1))
    grid = DepositGrid(field, motion, Nozzles(8, 0.125, 0.04, 0.333, 0.2), np.array([0, 222]), 0.05, 0.5)
    flow = np.zeros((len(motion.speed), 8))
    flow[round(1000 * start) : round(1000 * end), 3] = duty
    return compute_metrics([grid.compute_statistics(flow)], [grid.compute_statistics(np.full_like(flow, 0.5))])


def test_a_perfect_spray_scores_perfectly():
    metrics = score_spray(1.93, 2.37, 0.5)
    assert [metrics[key] for key in ("covered", "spared", "edge_error_m", "dose_error")] == pytest.approx(
        [1, 1, 0, 0], abs=0.006
    )
    assert metrics["saved"] == pytest.approx(1 - 0.44 / 8 / 3.2, abs=0.001)


def test_a_late_spray_and_a_weak_one_are_detected():
    late, weak = score_spray(2.13, 2.57, 0.5), score_spray(1.93, 2.37, 0.35)
    assert (late["covered"], late["edge_error_m"]) == pytest.approx((0.53, 0.2), abs=0.02)
    assert late["spared"] == pytest.approx(1 - 0.2 / (8 * 3.2 - 0.48), abs=0.001)
    assert (weak["covered"], weak["dose_error"]) == pytest.approx((0, 0.3), abs=0.001)


@pytest.mark.parametrize(("open_ms", "close_ms"), [(30, 20), (20, 30)])
def test_a_valve_opens_and_closes_by_its_own_delays(open_ms, close_ms):
    duty = np.repeat([0, 0.5, 0], 100)[:, None]
    open_steps = np.flatnonzero(simulate_valves(duty, open_ms / 1000, close_ms / 1000))
    assert (open_steps[0], open_steps[-1] + 1) == (100 + open_ms, 200 + close_ms)
