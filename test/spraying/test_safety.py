import math
import re
from dataclasses import replace

import numpy as np
import pytest
from spray_bench import EVERYWHERE, WIDE, Patch, any_open, changed, reasons, rig_with, stamped_off, withheld

from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import Status
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.state import State

STRIPE = Patch(-100, 100)
"""Keeps nozzle 3 open, and leaves enough pattern in the picture to see it move."""


@pytest.fixture
def spraying(make_bench):
    bench = make_bench(STRIPE)
    assert bench.run(1.5)[-1].duty[3] > 0
    return bench


def test_it_starts_disarmed_and_shows_what_it_would_spray(make_bench):
    commands = make_bench(EVERYWHERE, armed=False).run(1.5)
    assert not any_open(commands)
    assert set(commands[-1].state) == {State.DISARMED}
    assert set(commands[-1].due) == {222}


@pytest.mark.parametrize("speed", [0.0, 0.04, -1.0])
def test_standing_or_reversing_closes(spraying, speed):
    commands = spraying.run(1, speed)
    assert not any_open(commands)
    assert commands[-1].state[3] == State.STOPPED


def odometry_with(**values):
    return {"odometry": lambda reading: reading | values}


def odometry_stamped_off(seconds):
    return {"odometry": lambda reading: reading | {"stamp": reading["stamp"] + seconds}}


@pytest.mark.parametrize(
    ("fault", "within", "state", "words"),
    [
        ({"odometry": withheld}, 0.2, State.NO_ODOMETRY, "newest odometry"),
        (odometry_with(pose=Pose(math.nan, 0, 0)), 0, State.NO_ODOMETRY, "NaN"),
        (odometry_with(velocity=Velocity(math.inf, 0, 0)), 0, State.NO_ODOMETRY, "impossible"),
        (odometry_with(velocity=Velocity(2, 0, 0)), 0.1, State.NO_ODOMETRY, "twist"),
        (odometry_stamped_off(3), 0, State.CLOCKS_DIFFER, "3.00 s ahead"),
        ({"frame": withheld}, 0.5, State.NO_CAMERA, "no graded frame"),
        ({"frame": stamped_off(3)}, 0.1, State.CLOCKS_DIFFER, "-2.9"),
        ({"frame": stamped_off(-3)}, 0.1, State.CLOCKS_DIFFER, "+3.0"),
        ({"frame": changed(stamp=math.nan)}, 0.1, State.CLOCKS_DIFFER, "stamps"),
        ({"frame": changed(checksum=7)}, 0.15, State.PICTURE_DISAGREES, "frozen"),
        ({"frame": changed(profile="aloe_anthracnose")}, 0.1, State.WRONG_PROFILE, "aloe_anthracnose"),
        ({"frame": changed(profile_hash="other limits")}, 0.1, State.WRONG_PROFILE, "other limits"),
        ({"frame": changed(grade=np.full((48, 64), 9, np.int8))}, 0.1, State.NO_CAMERA, "malformed"),
        ({"frame": changed(size=(1280, 720))}, 0.1, State.NO_CAMERA, "another shape"),
    ],
)
def test_bad_input_closes_with_its_reason_until_it_ends(spraying, fault, within, state, words):
    commands = spraying.run(1, **fault)
    assert not any_open(commands[round(within * 100) :])
    assert commands[-1].state[3] == state
    assert words in reasons(commands[-1])
    assert spraying.run(1.5)[-1].duty[3] > 0


@pytest.mark.parametrize(
    ("name", "step"), [("odom_shift", 0.5), ("odom_shift", 0.5j), ("odom_yaw", 0.5), ("time", 30), ("time", -30)]
)
def test_a_jump_of_pose_or_clock_forgets_the_map_and_needs_arming(spraying, name, step):
    setattr(spraying, name, getattr(spraying, name) + step)
    spraying.patches = ()
    spraying._frames.clear()
    commands = spraying.run(0.1)
    assert not any_open(commands)
    assert "jumped" in reasons(commands[-1])
    spraying.sprayer.arm(spraying.time)
    assert not any_open(spraying.run(1.5))
    spraying.patches = (STRIPE,)
    assert any_open(spraying.run(1.5))


@pytest.mark.parametrize("status", [Status.BLURRED, Status.TOO_DARK, Status.GLARE, Status.UNREADABLE, Status.UNKNOWN])
def test_an_unusable_frame_is_unseen_ground(make_bench, status):
    commands = make_bench(EVERYWHERE).run(2, frame=changed(status=status))
    assert not any_open(commands)
    assert set(commands[-1].state) == {State.UNSEEN}


def swelling(time):
    return 1.0 + 0.4 * math.sin(1.5 * time)


@pytest.mark.parametrize("error", [-0.3, -0.15, 0.2, 0.9])
def test_stamps_that_are_off_close_and_give_the_offset_that_fits(make_bench, error):
    commands = make_bench(STRIPE).run(7, swelling, delay=max(error, 0) + 0.05, frame=stamped_off(error))
    assert not any_open(commands[400:])
    fitting = re.search(r"time_offset (\S+) would fit", reasons(commands[-1]))
    assert float(fitting[1]) == pytest.approx(-error, abs=0.05)


@pytest.mark.parametrize("error", [-0.9, 0.5])
def test_stamps_that_are_too_old_or_in_the_future_give_the_offset_too(make_bench, error):
    commands = make_bench(STRIPE).run(7, swelling, frame=stamped_off(error))
    assert not any_open(commands)
    fitting = re.search(r"time_offset (\S+) would fit", reasons(commands[-1]))
    assert float(fitting[1]) == pytest.approx(-error, abs=0.05)


def test_right_stamps_never_close_at_a_changing_speed(make_bench):
    assert all(command.duty[3] for command in make_bench(STRIPE).run(12, swelling)[150:])


def test_a_frozen_picture_with_fresh_noise_closes(spraying):
    frozen = spraying.sighting("camera")
    commands = spraying.run(1, frame=changed(canopy=frozen.canopy, grade=frozen.grade))
    assert not any_open(commands[50:])
    assert "the picture moved" in reasons(commands[-1])


def test_a_camera_mounted_the_wrong_way_round_never_sprays(make_bench):
    def turned(_, seen):
        return replace(seen, canopy=seen.canopy[::-1, ::-1].copy(), grade=seen.grade[::-1, ::-1].copy())

    commands = make_bench(Patch(2, 3, **WIDE)).run(4, frame=turned)
    assert not any_open(commands)
    assert "yaw" in reasons(commands[-1])


def test_a_dead_camera_closes_only_its_own_nozzles(make_bench):
    bench = make_bench(EVERYWHERE, rig=rig_with({"nozzles": 16}, cameras={"left": {"y": 0.5}, "right": {"y": -0.5}}))
    assert bench.run(1.5)[-1].duty.all()
    last = bench.run(0.6, frame=lambda name, seen: seen if name == "right" else None)[-1]
    assert last.state.tolist() == [State.NO_CAMERA] * 7 + [State.SPRAYING] * 9
    assert "'left'" in reasons(last)


@pytest.mark.parametrize(
    ("feedback", "within", "words"),
    [
        (None, 0.5, "answered no command"),
        (lambda answer: answer._replace(sequence=3), 0.5, "answered no command"),
        (lambda answer: answer._replace(fault=1), 0.05, "tank is empty"),
        (lambda answer: answer._replace(flow_l_min=0.0), 1.1, "tank empty"),
    ],
)
def test_a_controller_that_fails_disarms(spraying, feedback, within, words):
    assert spraying.run(1, feedback=lambda answer: answer)[-1].duty.any()
    commands = spraying.run(1.5, feedback=feedback)
    assert not any_open(commands[round(within * 100) + 1 :])
    assert words in reasons(commands[-1])
    assert not any_open(spraying.run(0.5, feedback=lambda answer: answer))
    spraying.sprayer.arm(spraying.time)
    assert spraying.run(1.5, feedback=lambda answer: answer)[-1].duty.any()


def test_it_cannot_be_armed_without_the_feedback_that_it_requires(make_bench):
    with pytest.raises(InputError, match="spray_feedback"):
        make_bench(rig=rig_with(require_feedback=True))


def test_a_nozzle_test_lasts_its_time(make_bench):
    bench = make_bench()
    bench.run(0.1, 0.0)
    bench.sprayer.test_nozzles(bench.time, [0, 5], 0.5, 2)
    seconds_open = sum(command.duty for command in bench.run(3, 0.0)) / 100
    assert seconds_open == pytest.approx([1, 0, 0, 0, 0, 1, 0, 0], abs=0.006)


@pytest.mark.parametrize("event", ["disarmed", "moving", "odometry"])
def test_a_nozzle_test_needs_an_armed_sprayer_that_stands(make_bench, event):
    bench = make_bench()
    bench.run(0.1, 0.0)
    bench.sprayer.test_nozzles(bench.time, [0], 1, 60)
    if event == "disarmed":
        bench.sprayer.disarm(bench.time, "by request")
    commands = bench.run(0.5, 0.2 * (event == "moving"), odometry=withheld if event == "odometry" else None)
    assert not any_open(commands[20:])
    with pytest.raises(InputError, match=event):
        bench.sprayer.test_nozzles(bench.time, [0], 1, 60)
    bench.sprayer.arm(bench.time)
    assert not any_open(bench.run(0.5, 0.0))


@pytest.mark.parametrize(
    "order", [([], 1, 1), ([8], 1, 1), ([0], 0.1, 1), ([0], 2, 1), ([0], 1, 121), ([0], 1, math.nan)]
)
def test_a_nozzle_test_out_of_range_is_refused(make_bench, order):
    bench = make_bench()
    bench.run(0.1, 0.0)
    with pytest.raises(InputError, match="must"):
        bench.sprayer.test_nozzles(bench.time, *order)
