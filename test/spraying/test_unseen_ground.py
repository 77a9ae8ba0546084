"""Ground is clean only where a frame could have shown a lesion."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spray_bench import EVERYWHERE, POLICY, WIDE, Patch, any_open, changed, create_lens, rig_with

from crop_severity_ros.grading.grades import Status
from crop_severity_ros.grading.grid import UNKNOWN_GRADE
from crop_severity_ros.spraying.advice import warnings_for
from crop_severity_ros.spraying.coverage import Coverage, Outcome
from crop_severity_ros.spraying.resolution import rank_resolution
from crop_severity_ros.spraying.state import State
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE, UNSEEN, TreatmentMap

VGA = create_lens(640, 480)
HEALTHY_LEVEL, HEAVY_LEVEL = FIRST_GRADE, FIRST_GRADE + 4


def get_warnings(bench):
    return "; ".join(warnings_for(bench.sprayer, bench.time, set()))


def read_areas(bench):
    return Coverage(bench.job).areas()


def mark_unknown(cells):
    def modify_frame(_, frame):
        grade, canopy = frame.grade.copy(), frame.canopy.copy()
        grade[cells], canopy[cells] = UNKNOWN_GRADE, 0
        return replace(frame, grade=grade, canopy=canopy)

    return modify_frame


@pytest.mark.parametrize(("patches", "known_state"), [((), State.NOTHING_DUE), ((EVERYWHERE,), State.SPRAYING)])
def test_unknown_cells_are_unseen_and_not_sprayed(make_bench, patches, known_state):
    bench = make_bench(*patches)
    command = bench.run(3, frame=mark_unknown(np.s_[:, :36]))[-1]
    assert command.state.tolist() == [State.UNSEEN] * 4 + [command.state[4]] + [known_state] * 3
    assert "56% of the image could not be judged" in get_warnings(bench)
    assert all(strip.shape.bounds[3] < -0.12 for strip in Coverage(bench.job).strips if strip.outcome == Outcome.CLEAN)


def test_one_unknown_column_is_not_counted_as_clean(make_bench):
    command = make_bench().run(2, frame=mark_unknown(np.s_[:, 28]))[-1]
    assert command.state.tolist() == [State.NOTHING_DUE] * 3 + [State.UNSEEN] + [State.NOTHING_DUE] * 4


def test_ground_that_leaves_an_unknown_region_is_judged_by_the_other_frames(make_bench):
    commands = make_bench(EVERYWHERE).run(3, frame=mark_unknown(np.s_[:26]))
    assert all(command.duty.all() for command in commands[100:])


@pytest.mark.parametrize("status", [status for status in Status if status not in (Status.GRADED, Status.NO_LEAVES)])
def test_a_frame_with_any_other_status_shows_nothing(make_bench, status):
    assert set(make_bench(EVERYWHERE).run(0.6, frame=changed(status=status), speed=2)[-1].state) == {State.UNSEEN}


def test_a_coarse_camera_sprays_visible_lesions_but_records_no_clean_ground(make_bench):
    bench = make_bench(Patch(1.5, 1.8, **WIDE), lens=VGA)
    assert any_open(bench.run(3))
    areas = read_areas(bench)
    assert areas[Outcome.CLEAN] == 0
    assert areas[Outcome.UNSEEN] > 2


def test_the_advised_resolution_and_height_are_sufficient(make_bench):
    warning = get_warnings(make_bench(lens=VGA))
    assert "too coarse at 1.81 mm per pixel" in warning
    width, height, z = re.search(r"(\d+)x(\d+) pixels, or lower the camera to z = ([\d.]+) m", warning).groups()
    assert (width, height, z) == ("928", "696", "0.72")
    for options in (
        {"lens": create_lens(int(width), int(height))},
        {"lens": VGA, "rig": rig_with(camera={"z": float(z)})},
        {"lens": VGA, "rig": rig_with(leaf_length=0.11)},
    ):
        bench = make_bench(**options)
        assert bench.run(1.2)[-1].state[3] == State.NOTHING_DUE
        assert "too coarse" not in get_warnings(bench)


def test_the_resolution_is_that_of_the_graded_frames(make_bench):
    bench = make_bench()
    assert bench.sprayer.cameras["camera"].pixel_size == pytest.approx(1.16 / 1920)
    assert set(bench.run(1.2, frame=changed(size=(640, 480)))[-1].state) == {State.UNSEEN}
    assert bench.sprayer.cameras["camera"].pixel_size == pytest.approx(1.16 / 640)


@pytest.mark.parametrize(("close_grade", "distant_grade"), [(4, 0), (0, 4)])
def test_a_close_camera_overrules_a_distant_one(make_bench, close_grade, distant_grade):
    def set_grade(camera, frame):
        grade = close_grade if camera == "close" else distant_grade
        return replace(frame, grade=np.where(frame.grade >= 0, grade, frame.grade).astype(np.int8))

    bench = make_bench(rig=rig_with(cameras={"close": {}, "distant": {"z": 2.4, "x": 1.2}}))
    commands = bench.run(2.5, frame=set_grade)[150:]
    assert {bool(command.duty.any()) for command in commands} == {close_grade == 4}


@given(st.data(), st.permutations([HEALTHY_LEVEL, HEAVY_LEVEL]), st.integers(0, 20), st.floats(1.3, 50))
def test_two_fine_frames_overrule_any_number_of_coarse_ones(data, levels, coarse_count, coarse_mm):
    treatment_map, to_odom = TreatmentMap(0.1, POLICY), np.diag([0.01, 0.01, 1])
    fine_level, coarse_level = levels

    def fuse_frames(frames):
        treatment_map.clear()
        for level, pixel_size_mm in frames:
            ranks = rank_resolution(np.full((2, 2), pixel_size_mm / 1000), 0.075)
            treatment_map.fuse(np.full((2, 2), level, np.uint8), ranks, to_odom)
        return treatment_map.read(to_odom, 1, 1).item()

    coarse_frames = [(coarse_level, coarse_mm)] * coarse_count
    assert fuse_frames(data.draw(st.permutations(coarse_frames + [(fine_level, 1.2)] * 2))) == fine_level
    assert fuse_frames(data.draw(st.permutations([*coarse_frames, (fine_level, 1.2)]))) in (UNSEEN, HEAVY_LEVEL)


def test_a_frame_rate_too_low_to_see_the_ground_twice_is_reported(make_bench):
    bench = make_bench(rig=rig_with(camera={"x": 3.0}))
    bench.run(8, 2.0, frame=lambda _, frame: frame if bench.steps % 30 == 0 else None)
    assert re.search(r"too few graded frames .*: 1\.5\d m/s at most", get_warnings(bench))
