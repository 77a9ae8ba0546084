import math
from pathlib import Path

import pytest

from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.profile import BUILT_IN, load_profile

GENERAL = (BUILT_IN / "general.yaml").read_text()


def edited(folder: Path, old, new):
    assert old in GENERAL
    (path := folder / "mine.yaml").write_text(GENERAL.replace(old, new), "utf-8")
    return path


@pytest.mark.parametrize("name", ["aloe_anthracnose", "general"])
@pytest.mark.parametrize(("per_million", "grade"), [(1000, 1), (10_000, 2), (50_000, 3), (150_000, 4)])
def test_the_aloe_scale_puts_a_limit_in_the_higher_grade(name, per_million, grade):
    grades = [load_profile(name).get_grade((per_million + step) / 10**6) for step in (-1, 0, 1)]
    assert grades == [grade - 1, grade, grade]


@pytest.mark.parametrize(("per_million", "grade"), [(100_000, 1), (350_000, 2), (550_000, 3)])
def test_the_strawberry_scale_puts_a_limit_in_the_lower_grade(per_million, grade):
    profile = load_profile("strawberry_angular_leaf_spot")
    assert [profile.get_grade((per_million + step) / 10**6) for step in (-1, 0, 1)] == [grade, grade, grade + 1]


@pytest.mark.parametrize("name", [path.stem for path in BUILT_IN.glob("*.yaml")])
def test_the_ends_of_every_scale(name):
    assert [load_profile(name).get_grade(severity) for severity in (0, 0.001, 1, math.nan)] == [0, 1, 4, None]


def test_the_hash_follows_limits_and_not_advice(tmp_path):
    original = load_profile("general").hash
    assert load_profile(edited(tmp_path, "Nothing to do.", "Relax.")).hash == original
    assert load_profile(edited(tmp_path, "below_percent: 5,", "below_percent: 5.0,")).hash == original
    assert load_profile(edited(tmp_path, "below_percent: 5,", "below_percent: 6,")).hash != original
    assert load_profile(edited(tmp_path, "below_percent: 5,", "up_to_percent: 5,")).hash != original


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("below_percent: 5,", "below_percent: 0.5,", "must rise"),
        ("below_percent: 5,", "below_percent: 500,", "grades.2.below_percent"),
        ("below_percent: 5,", "below_precent: 5,", "below_precent"),
        ("below_percent: 5,", "below_percent: 5,5,", "grades.2"),
        ("below_percent: 5,", "below_percent: 5, below_percent: 6,", "given twice"),
        ("below_percent: 5,", "", "exactly one"),
        ("name: heavy,", "name: heavy, below_percent: 90,", "has no limit"),
        ("name: heavy", "name: light", "same name"),
        ("format_version: 1", "format_version: 2", "format_version"),
        ("crop: any", "crop: !!python/object/apply:os.getcwd []", "constructor"),
    ],
)
def test_a_bad_profile_names_its_fault(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_profile(edited(tmp_path, old, new))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "mine.yaml").write_text(GENERAL, encoding, newline="\r\n")
    assert load_profile(path) == load_profile("general")


@pytest.mark.parametrize(("old", "new"), [("format_version: 1", 'format_version: "1"'), (" ", "\N{NO-BREAK SPACE}")])
def test_a_profile_typed_or_pasted_otherwise_reads_the_same(tmp_path, old, new):
    assert load_profile(edited(tmp_path, old, new)) == load_profile("general")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="aloe_anthracnose, general, strawberry_angular_leaf_spot"):
        load_profile("aloe")
