import json

import cv2
import pytest

from crop_severity_ros.apps.cli import main


@pytest.mark.parametrize(
    ("options", "perception", "covered", "spared"),
    [(("--runs", 2), "truth", 0.99, 0.95), (("--model", "default"), "model", 0.95, 0.9)],
)
def test_the_spray_lands_where_it_is_due(cli, tmp_path, options, perception, covered, spared):
    metrics = json.loads(cli("simulate", *options, "--json", "--out", tmp_path))
    assert metrics["perception"] == perception
    assert metrics["covered"] >= covered > metrics["fixed_delay"]["covered"]
    assert metrics["spared"] >= spared
    assert metrics["saved"] > 0.7
    assert (metrics["blanket"]["covered"], metrics["blanket"]["saved"]) == (1, 0)
    if perception == "truth":
        assert (metrics["diseased_spared"], metrics["healthy_sprayed"]) == (0, 0)
        assert metrics["edge_error_m"] <= 0.03
        assert metrics["dose_error"] <= 0.05
    assert cv2.imread(str(tmp_path / "simulation.png")).std() > 20


def test_it_plants_a_users_leaves_on_their_soil(cli, tmp_path, leaf_and_soil_options):
    options = (*leaf_and_soil_options, "--out", tmp_path, "--json")
    metrics = json.loads(cli("simulate", *options, "--speed", 1.8, "--perception", "truth"))
    assert metrics["covered"] >= 0.99
    assert (metrics["diseased_spared"], metrics["healthy_sprayed"]) == (0, 0)
    assert metrics["healthy_spared"] > metrics["diseased_sprayed"] > 20
    assert (cv2.imread(str(tmp_path / "simulation.png")) == (11, 22, 99)).all(axis=2).sum() > 10_000
    assert json.loads(cli("simulate", *options, "--speed", 5))["perception"] == "model"


def test_a_model_with_truth_perception_is_refused(capsys):
    assert main(["simulate", "--model", "default", "--perception", "truth"]) != 0
    assert "has no effect with --perception truth" in capsys.readouterr().err
