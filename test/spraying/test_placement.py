import math
from dataclasses import replace

import numpy as np
import pytest
from spray_bench import EVERYWHERE, LENS, WIDE, Patch, any_open, rig_with

from crop_severity_ros.spraying.advice import warnings_for
from crop_severity_ros.spraying.state import State

PATCH = Patch(2.0, 2.3)
SPRAYED = [[2.0 - 0.07, 2.3 + 0.07]]
"""The patch, the margin and half the footprint."""


def assert_on_target(bench, within=0.025):
    np.testing.assert_allclose(bench.sprays(3), SPRAYED, atol=within)
    assert not any(bench.sprays(nozzle).size for nozzle in (0, 1, 5, 6, 7))


@pytest.mark.parametrize("speed", [0.4, 1.0, 2.0])
@pytest.mark.parametrize("delays", [(0.02, 0.02), (0.03, 0.2)])
def test_speed_and_perception_delay_do_not_move_the_spray(make_bench, speed, delays):
    bench, random = make_bench(PATCH), np.random.default_rng(0)
    bench.run(3 / speed, speed, delay=lambda: random.uniform(*delays))
    assert_on_target(bench)


@pytest.mark.parametrize(("opening", "closing"), [(0, 0), (0.15, 0.02), (0.02, 0.15)])
def test_each_valve_delay_is_allowed_for(make_bench, opening, closing):
    bench = make_bench(PATCH, rig=rig_with({"open_delay": opening, "close_delay": closing}))
    bench.run(2, 1.5)
    assert_on_target(bench)


@pytest.mark.parametrize(
    ("mount", "lens"),
    [
        ({"pitch": 1.15, "x": 0.5}, {}),
        ({"yaw": math.pi, "y": 0.03}, {}),
        ({"pitch": 1.3, "roll": 0.3, "yaw": -0.2}, {}),
        ({"pitch": 1.3}, {"distortion": (-0.25, 0.07, 0.002, -0.001, 0), "centre": (900, 780)}),
        ({"y": 0.3}, {"model": "equidistant", "distortion": (0.05, -0.01, 0, 0)}),
    ],
)
def test_a_tilted_turned_or_distorting_camera_hits_the_same_place(make_bench, mount, lens):
    bench = make_bench(PATCH._replace(right=0.04, left=0.085), rig=rig_with(camera=mount), lens=replace(LENS, **lens))
    bench.run(3)
    assert_on_target(bench)


def test_odometry_may_start_anywhere_and_wrap_its_yaw(make_bench):
    bench = make_bench(PATCH)
    bench.odom_yaw, bench.odom_shift = math.pi - 0.005, 4e5 - 5e6j
    bench.run(3, turn=0.004)
    assert_on_target(bench)


def test_a_known_stamp_error_is_undone_by_time_offset(make_bench):
    bench = make_bench(PATCH, rig=rig_with(camera={"time_offset": 0.9}))
    bench.run(3, frame=lambda _, seen: replace(seen, stamp=seen.stamp - 0.9))
    assert_on_target(bench)


@pytest.mark.parametrize("frame", range(40, 52, 4))
def test_one_flicker_neither_sprays_nor_cancels(make_bench, frame):
    def flicker(_, seen):
        inverted = np.where(seen.grade == 4, 0, 4).astype(np.int8)
        return replace(seen, grade=inverted) if bench.steps == 3 * frame else seen

    bench = make_bench(PATCH)
    bench.run(3, frame=flicker)
    assert_on_target(bench)


def test_the_shortest_pulse_is_kept(make_bench):
    bench = make_bench(Patch(2.0, 2.04), rig=rig_with({"min_pulse": 0.2}))
    assert sum(command.duty[3] > 0 for command in bench.run(1.6, 2.0)) >= 20


def test_in_a_turn_each_nozzle_follows_its_own_speed(make_bench):
    command = make_bench(EVERYWHERE).run(3, 1.0, turn=0.2)[-1]
    speeds = 1.0 - 0.2 * (3.5 - np.arange(8)) * 0.125
    assert command.duty == pytest.approx(speeds / 2)
    assert command.rate == pytest.approx([222] * 8)


def test_ground_is_not_dosed_again_after_reversing(make_bench):
    bench = make_bench(Patch(2.0, 2.5, **WIDE), Patch(3.5, 3.8, **WIDE))
    assert any_open(bench.run(3))
    assert not any_open(bench.run(2.5, lambda t: max(1 - 10 * t, -1)))
    again = bench.run(2.4, lambda t: min(10 * t - 1, 1))
    assert sum(command.duty[3] > 0 for command in again) == 0
    assert any(command.state[3] == State.ALREADY_TREATED for command in again)
    assert any_open(bench.run(1.2))


def test_ground_is_not_dosed_again_on_a_second_lap(make_bench):
    bench = make_bench(EVERYWHERE)
    bench.run(math.tau / 0.25 + 3, 1.0, turn=0.25)
    assert not any_open(bench.run(10, 1.0, turn=0.25))


def test_spraying_goes_on_after_a_stop_in_a_patch(make_bench):
    bench = make_bench(Patch(1.5, 3.0, **WIDE))
    bench.run(2)
    bench.run(3, lambda t: max(1 - 10 * t, 0))
    assert bench.run(0.3, lambda t: min(10 * t, 1))[-1].duty[3] > 0


def test_a_camera_too_near_the_boom_is_reported_with_the_speed_that_works(make_bench):
    bench = make_bench(Patch(3.0, 3.3, **WIDE), Patch(6.0, 6.3, **WIDE), rig=rig_with(camera={"x": 0.0}))
    bench.run(2.2, 2.0, delay=0.25)
    highest = bench.sprayer.cameras["camera"].highest_speed
    assert any(
        f"too near the boom for this speed: {highest:.2f}" in each
        for each in warnings_for(bench.sprayer, bench.time, set())
    )
    assert not bench.sprays(3).size
    bench.run(0.5, lambda t: 2 - (2 - 0.95 * highest) * 2 * t, delay=0.25)
    bench.run(2, 0.95 * highest, delay=0.25)
    assert bench.sprays(3)[-1, 0] == pytest.approx(5.93, abs=0.025)
