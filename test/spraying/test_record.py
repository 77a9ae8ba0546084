import resource
import signal
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from spray_bench import EVERYWHERE, Bench, Patch, any_open, reasons, rig_with, withheld

from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.coverage import Coverage, Outcome
from crop_severity_ros.spraying.record import Event, Span, read_record
from crop_severity_ros.spraying.treated import TreatedGround

METRE = Patch(2.07, 2.93, 4, -1, 1)
"""One square metre is due, with the margins."""


def areas(job):
    return {outcome: area for outcome, area in Coverage(job).areas().items() if area > 0.03}


@pytest.mark.parametrize(
    ("armed", "options", "outcome"),
    [
        (True, {}, Outcome.COMMANDED),
        (True, {"feedback": lambda answer: answer}, Outcome.CONFIRMED),
        (True, {"feedback": lambda answer: answer._replace(flow_l_min=None)}, Outcome.CONFIRMED),
        (True, {"feedback": lambda answer: answer._replace(flow_l_min=0.0)}, Outcome.COMMANDED),
        (False, {"feedback": lambda answer: answer}, Outcome.MISSED),
    ],
)
def test_the_record_keeps_outcomes_apart(tmp_path, armed, options, outcome):
    with Bench(tmp_path, [METRE._replace(end=2.83)], armed=armed) as bench:
        bench.run(5, **options)
    assert areas(tmp_path) == pytest.approx({outcome: 0.9, Outcome.UNSEEN: 0.37, Outcome.CLEAN: 3.73}, abs=0.05)
    assert sum(strip.litres for strip in Coverage(tmp_path).strips) == pytest.approx(0.9 * 222e-4 * armed, rel=0.03)


def test_a_dead_cameras_ground_is_unseen_and_not_clean(tmp_path):
    with Bench(tmp_path, rig=rig_with({"nozzles": 16}, cameras={"left": {"y": 0.5}, "right": {"y": -0.5}})) as bench:
        bench.run(4.37, frame=lambda name, seen: seen if name == "right" else None)
    assert areas(tmp_path) == pytest.approx({Outcome.CLEAN: 4.0, Outcome.UNSEEN: 4.74}, abs=0.1)


def test_ground_passed_without_odometry_is_unseen(tmp_path):
    with Bench(tmp_path) as bench:
        bench.run(2)
        bench.run(2, odometry=withheld)
        bench.run(2)
    assert areas(tmp_path)[Outcome.UNSEEN] > 1.3


def test_a_shortfall_is_recorded(tmp_path):
    with Bench(tmp_path, [METRE]) as bench:
        bench.run(1.5, 3.0)
    assert sum(strip.shape.area for strip in Coverage(tmp_path).strips if strip.short) == pytest.approx(1, abs=0.05)


def test_a_nozzle_test_is_recorded_apart_from_the_crop(tmp_path):
    with Bench(tmp_path) as bench:
        bench.run(0.1, 0.0)
        bench.sprayer.test_nozzles(bench.time, [1, 2], 1, 3)
        bench.run(4, 0.0)
    assert Coverage(tmp_path).test_litres == pytest.approx(2 * 0.333 * 3 / 60, rel=0.01)
    assert areas(tmp_path) == {}


def test_the_record_is_never_more_than_a_second_behind(make_bench):
    bench = make_bench(EVERYWHERE)
    bench.run(1)
    for _ in range(10):
        bench.run(0.23, 0.45)
        spans = [entry for entry in read_record(bench.sprayer.record.path) if isinstance(entry, Span)]
        assert bench.time - spans[-1].time[1] < 0.6


@contextmanager
def disk_full_at(size):
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_disarms_and_loses_nothing_once_there_is_room(make_bench):
    bench = make_bench(EVERYWHERE)
    bench.run(1.5)
    with disk_full_at(bench.sprayer.record.path.stat().st_size + 10):
        commands = bench.run(1)
        with pytest.raises(InputError, match="cannot write the record"):
            bench.sprayer.arm(bench.time)
    assert not any_open(commands[50:])
    assert "cannot write the record" in reasons(commands[-1])
    bench.sprayer.arm(bench.time)
    events = [entry.what[:8] for entry in read_record(bench.sprayer.record.path) if isinstance(entry, Event)]
    assert events == ["armed", "disarmed", "armed"]


def test_a_torn_last_line_is_left_out_and_other_damage_is_an_error(tmp_path):
    with Bench(tmp_path, [METRE]) as bench:
        bench.run(4)
    path = bench.sprayer.record.path
    whole, content = list(read_record(path)), path.read_bytes()
    path.write_bytes(content[:-20] + bytes(4096))
    assert list(read_record(path)) == whole[:-1]
    path.write_bytes(content.replace(b'"armed"', b"armed"))
    with pytest.raises(InputError, match=":2: not a record's entry"):
        list(read_record(path))


def test_a_stored_record_of_format_1_opens():
    coverage = Coverage(Path(__file__).with_name("record_format_1.jsonl"))
    assert coverage.areas()[Outcome.CONFIRMED] == pytest.approx(1, abs=0.05)
    assert [plant.action for _, plant in coverage.plants] == ["scout"]


def test_memory_does_not_grow_with_the_run(make_bench):
    bench = make_bench(EVERYWHERE._replace(grade=0))
    tracemalloc.start()
    sizes = []
    for _ in range(4):
        bench.run(7, 10.0)
        bench.log.clear()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[-2] < 20_000


def test_treated_ground_forgets_the_oldest_past_its_limit():
    ground, square = TreatedGround(most_bytes=20_000), np.array([[[0, 0], [1, 0], [1, 1], [0, 1.0]]])
    for step in range(300):
        ground.add(np.add(square, (5.12 * step + 1, 1)))
    assert ground.packed_bytes <= 20_000
    assert ground.holds(np.array([[5.12 * step + 1.5, 1.5] for step in (0, 240, 299)])).tolist() == [False, True, True]
