import csv
import importlib.util
import json

import cv2
import numpy as np
import pytest

from crop_severity_ros.perception.model_directory import open_model

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the train extra")


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, camera, field):
    data = tmp_path_factory.mktemp("labelled")
    for folder in ("images", "masks"):
        (data / folder).mkdir()
    for x in range(7):
        truth = camera.render_ground_truth(field, pose := np.array([x, 0, 0]))
        cv2.imwrite(str(data / f"images/<b>{x}.png"), camera.render_image(field, pose))
        cv2.imwrite(str(data / f"masks/<b>{x}.png"), (truth.leaf_ids > 0) + truth.lesion.astype(np.uint8))
    return data


def test_evaluate_measures_and_writes_one_page(cli, labelled, tmp_path):
    figures = json.loads(cli("evaluate", labelled, "--json", "--report", tmp_path / "report.html"))
    assert figures["ccc_low"] < figures["ccc"] < figures["ccc_high"]
    assert figures["leaf_iou"] > 0.9
    assert figures["photos"] == np.sum(figures["confusion"]) == 7
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == page.count('src="data:image/') == 1 + 7 * 3
    assert "&lt;b&gt;0.png" in page
    assert "<b>0" not in page


def test_evaluate_sees_a_large_jpeg_as_grade_does(cli, picture, tmp_path):
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/a.jpg"), cv2.resize(picture, (4000, 3000)))
    cli("grade", tmp_path / "photos", "--out", tmp_path / "out")
    printed = cli("evaluate", tmp_path / "photos", "--scores", tmp_path / "out/images.csv", "--json")
    assert json.loads(printed)["error_points"] == 0


def test_evaluate_takes_scores_as_a_european_spreadsheet_saves_them(cli, labelled, tmp_path, grader):
    photos = sorted((labelled / "images").iterdir())
    scores = [100 * grader.grade(cv2.imread(str(photo))).severity + 2 for photo in photos]
    lines = [
        f"{photo.name};{score:.4f}".replace(f";{int(score)}.", f";{int(score)},")
        for photo, score in zip(photos, scores, strict=True)
    ]
    (tmp_path / "scores.csv").write_text("\r\n".join(["Image;Severity_percent", *lines]), "utf-8-sig")
    figures = json.loads(cli("evaluate", labelled, "--scores", tmp_path / "scores.csv", "--json", "--device", "cpu"))
    assert (figures["bias_points"], figures["error_points"]) == pytest.approx((-2, 2), abs=0.001)


def test_outlines_from_grade_read_back_as_the_same_grades(cli, labelled, tmp_path):
    cli("grade", labelled / "images", "--out", tmp_path, "--labelme")
    figures = json.loads(cli("evaluate", tmp_path / "labelme", "--json"))
    assert min(figures["leaf_iou"], figures["leaf_map50"]) > 0.9
    assert figures["error_points"] < 0.2


@needs_torch
def test_train_resumes_and_writes_a_model_that_loads(cli, labelled, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    command = ("train", labelled, "--out", tmp_path / "mine", "--minutes", 0.03)
    with monkeypatch.context() as patch:
        patch.setattr("crop_severity_ros.training.finetune.write_model", interrupt)
        assert "goes on from here" in cli(*command, status=130)
    monkeypatch.setattr(
        "crop_severity_ros.training.tasks.dense_segmentation.compute_tissue_loss", interrupt
    )  # No step is left to take.
    assert "before        after" in cli(*command)
    model = open_model(tmp_path / "mine")
    assert open_model("default").name.hash in model.card.training
    assert model.card.figures["leaf_iou"] > 0.85
    assert "already holds a model" in cli(*command, status=2)


@needs_torch
def test_train_keeps_the_base_weights_if_training_makes_them_worse(cli, labelled, tmp_path, monkeypatch):
    from crop_severity_ros.training import finetune

    def damage_network(network, task, config, checkpoint_path):
        checkpoint_path.touch()
        network.tissue.get_parameter("1.bias").data -= 100
        return network, None

    monkeypatch.setattr(finetune, "train_network", damage_network)
    monkeypatch.setattr(finetune, "_CALIBRATION_IMAGE_COUNT", 4)
    assert "keeps the weights of default" in cli("train", labelled, "--out", tmp_path / "mine")
    assert open_model(tmp_path / "mine").name.hash == open_model("default").name.hash

    poor, good = ({"photos": 4, "not_graded": 0, "ccc": value, "lesion_iou": value} for value in (0.5, 0.8))
    assert finetune.FinetuneResult(before=poor, after=good).is_improved


@needs_torch
def test_train_lists_every_fault_in_the_data_before_it_starts(cli, tmp_path, picture):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    for name, mask in (("small", np.ones((48, 64))), ("white", np.full((480, 640), 255))):
        cv2.imwrite(str(tmp_path / f"images/{name}.jpg"), picture)
        cv2.imwrite(str(tmp_path / f"masks/{name}.png"), mask.astype(np.uint8))
    refusal = cli("train", tmp_path, "--out", tmp_path / "mine", status=2)
    assert "small.png: made for an image of 64x48" in refusal
    assert "white.png: a mask holds 0, 1 and 2" in refusal
    assert not (tmp_path / "mine").exists()


@needs_torch
def test_an_ablation_trains_each_variant_once_and_never_mixes_settings(cli, labelled, tmp_path):
    command = ("ablate", labelled, "--model", "dedb", "--out", tmp_path, "--size", 64, "--batch", 2, "--epochs")
    cli(*command, 1, "--variants", "dedb")
    weights = (tmp_path / "dedb/weights.safetensors").read_bytes()
    cli(*command, 1, "--variants", "stock", "dedb")
    assert (tmp_path / "dedb/weights.safetensors").read_bytes() == weights
    rows = list(csv.DictReader((tmp_path / "ablation.csv").read_text().splitlines()))
    assert [(row["variant"], row["million_weights"][:4]) for row in rows] == [("stock", "2.83"), ("dedb", "2.04")]
    assert "other photos, labels or settings" in cli(*command, 2, status=2)
    assert "not one of stock" in cli(*command, 1, "--variants", "carafe", status=2)


def test_the_papers_options_are_refused_for_default(cli, labelled, tmp_path):
    assert "--epochs is only for" in cli("train", labelled, "--out", tmp_path, "--epochs", 3, status=2)
