import numpy as np
import pytest

from crop_severity_ros.grading.profile import load_profile


def table(path, severities):
    path.write_text("image,severity\n" + "".join(f"{n}.jpg,{each}\n" for n, each in enumerate(severities)))
    return path


@pytest.mark.parametrize("scale", [1, 0.1])
def test_limits_fall_between_groups_of_leaves_and_make_a_profile(cli, tmp_path, scale):
    random = np.random.default_rng(0)
    groups = [scale * random.normal(middle, 0.03, 200).clip(0.001) for middle in (0.08, 0.4, 0.8)]
    scores = table(tmp_path / "leaves.csv", [0, 0, *np.concatenate(groups)])
    printed = cli("limits", scores.parent, "--plot", tmp_path / "plot.png", "--levels", 3)
    (tmp_path / "mine.yaml").write_text(f"format_version: 1\nname: a\ncrop: b\ndisease: c\n{printed}")
    profile = load_profile(tmp_path / "mine.yaml")
    assert [set(profile.get_grades(group).tolist()) for group in groups] == [{1}, {2}, {3}]
    assert (tmp_path / "plot.png").stat().st_size > 10_000


def test_too_few_leaves_are_refused(cli, tmp_path):
    assert "there are 2" in cli("limits", table(tmp_path / "a.csv", [0, 0.1, 0.2]), "--plot", "a.png", status=2)
