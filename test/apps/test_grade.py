import csv
import subprocess
import sys

import cv2
import numpy as np
import openpyxl
import pytest
from PIL import Image

from crop_severity_ros.imaging.decoding import decode_reduced, read_photo


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def photos(tmp_path, picture):
    (tmp_path / "photos/rangée 1").mkdir(parents=True)
    for name, bgr in (("a.png", picture), ("a.jpg", picture[::-1]), ("rangée 1/a.png", picture[:, :400])):
        cv2.imwrite(str(tmp_path / "photos" / name), bgr)
    return tmp_path / "photos"


def test_tables_and_masks_hold_what_the_library_finds(cli, photos, tmp_path, grader, picture):
    cli("grade", photos, "--out", out := tmp_path / "out", "--masks", "--overlays", "--device", "cpu")
    images, expected = {row["image"]: row for row in rows(out / "images.csv")}, grader.grade(picture)
    assert list(images) == ["a.jpg", "a.png", "rangée 1/a.png"]
    assert float(images["a.png"]["severity"]) == pytest.approx(expected.severity)
    assert (images["a.png"]["grade"], images["a.png"]["model_hash"]) == (str(expected.grade), grader.model.hash)
    leaves = [int(row["leaf_pixels"]) for row in rows(out / "leaves.csv") if row["image"] == "a.png"]
    assert leaves == [leaf.leaf_pixels for leaf in expected.leaves]
    for folder, plane in (("masks", expected.mask), ("leaves", expected.leaf_ids)):
        np.testing.assert_array_equal(
            cv2.imread(str(out / folder / "a.png.png"), cv2.IMREAD_UNCHANGED), plane, strict=True
        )
    assert (out / "overlays/rangée 1/a.png.jpg").exists()


def test_a_broken_photo_gets_its_cause_and_a_blurred_one_no_grade(cli, photos, tmp_path, picture):
    (photos / "broken.jpg").write_bytes((photos / "a.jpg").read_bytes()[:5000])
    cv2.imwrite(str(photos / "blurred.png"), cv2.GaussianBlur(picture, (0, 0), 8))
    cli("grade", photos, "--out", tmp_path / "out", "--masks", status=1)
    images = {row["image"]: row for row in rows(tmp_path / "out/images.csv")}
    assert [row["status"] for row in images.values()] == ["graded", "graded", "blurred", "unreadable", "graded"]
    assert "truncated" in images["broken.jpg"]["detail"]
    assert (images["blurred.png"]["severity"], images["blurred.png"]["grade"]) == ("", "")
    assert not cv2.imread(str(tmp_path / "out/masks/blurred.png.png")).any()


def test_a_second_run_inside_the_input_adds_only_what_is_missing(cli, photos):
    cli("grade", photos, "--out", out := photos / "results", "--overlays")
    whole = {name: (out / name).read_bytes() for name in ("images.csv", "leaves.csv")}
    (out / "images.csv").write_bytes(whole["images.csv"][:-30])
    cli("grade", photos, "--out", out, "--overlays")
    assert {name: (out / name).read_bytes() for name in whole} == whole


def test_results_of_two_profiles_are_never_mixed(cli, photos, tmp_path):
    cli("grade", photos, "--out", tmp_path / "out")
    refusal = cli("grade", photos, "--out", tmp_path / "out", "--profile", "aloe_anthracnose", status=2)
    assert "made with profile general" in refusal


def test_the_same_name_in_two_given_folders_gives_two_rows(cli, photos, tmp_path):
    cli("grade", photos / "a.png", photos / "rangée 1", "--out", tmp_path / "out")
    assert [row["image"] for row in rows(tmp_path / "out/images.csv")] == ["a.png", "rangée 1/a.png"]


def test_a_name_that_looks_like_a_formula_stays_text(cli, photos, tmp_path):
    cli("grade", (photos / "a.png").rename(photos / "=1+1.png"), "--out", tmp_path / "out")
    assert {row["image"] for name in ("images.csv", "leaves.csv") for row in rows(tmp_path / "out" / name)} == {
        "'=1+1.png"
    }


def test_the_workbook_and_the_report_hold_the_tables_results(cli, photos, tmp_path, picture):
    (exif := Image.Exif())[0x8825] = {1: "N", 2: (47, 24, 0), 3: "E", 4: (8, 30, 0)}
    Image.fromarray(picture[..., ::-1]).save(photos / "=<i>.jpg", exif=exif, quality=95)
    cli("grade", photos, "--out", out := tmp_path / "out", "--xlsx", "--report")
    book = openpyxl.load_workbook(out / "results.xlsx")
    assert [(sheet.title, sheet.freeze_panes) for sheet in book] == [
        (n, "B2") for n in ("Summary", "Photos", "Leaves", "About")
    ]
    summary, images, leaves, about = (
        [dict(zip(next(s.values), row, strict=True)) for row in list(s.values)[1:]] for s in book
    )
    assert (images[0]["image"], book["Photos"]["A2"].data_type) == ("=<i>.jpg", "s")
    assert (images[0]["latitude"], images[0]["longitude"], images[1]["latitude"]) == (47.4, 8.5, None)
    assert [row["severity"] for row in leaves] == [float(row["severity"]) for row in rows(out / "leaves.csv")]
    assert [(row["folder"], row["photos"]) for row in summary] == [(".", 3), ("rangée 1", 1), ("(all)", 4)]
    grades = np.array([row["grade"] for row in leaves])
    expected = (
        (grades > 0).mean(),
        np.mean([row["severity"] for row in leaves]),
        100 * grades.mean() / 4,
        (grades == 0).sum(),
    )
    assert [summary[-1][key] for key in ("incidence", "mean_severity", "disease_index", "0 healthy")] == pytest.approx(
        expected
    )
    assert {"version", "profile_hash", "model_hash"} <= {row["name"] for row in about}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == page.count('src="data:image/') == 1 + 2 * 4
    assert "=&lt;i&gt;.jpg" in page


def test_rows_past_excels_limit_go_on_in_another_sheet(cli, photos, tmp_path, monkeypatch):
    monkeypatch.setattr("crop_severity_ros.apps.workbook.ROWS_A_SHEET", 50)
    cli("grade", photos, "--out", tmp_path / "out", "--xlsx")
    sizes = [s.max_row - 1 for s in openpyxl.load_workbook(tmp_path / "out/results.xlsx") if "Leaves" in s.title]
    assert (max(sizes), sum(sizes)) == (50, len(rows(tmp_path / "out/leaves.csv")))


def test_a_missing_folder_is_named_and_nothing_is_written(cli, tmp_path):
    assert "nowhere: no such" in cli("grade", tmp_path / "nowhere", "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1)])
def test_a_large_jpeg_is_measured_in_its_own_upright_pixels(cli, tmp_path, picture, grader, orientation, turns):
    exif, photo, out = Image.Exif(), tmp_path / "large.jpg", tmp_path / "out"
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(cv2.resize(picture, (4001, 3001))[..., ::-1], turns)).save(photo, exif=exif, quality=95)
    assert decode_reduced(photo.read_bytes(), grader.enough_side)[0].shape == (751, 1001, 3)
    cli("grade", photo, "--out", out, "--masks", "--labelme", "--overlays", "--device", "cpu")
    whole, mask = grader.grade(read_photo(photo)), cv2.imread(str(out / "masks/large.jpg.png"), cv2.IMREAD_UNCHANGED)
    assert (mask == whole.mask).mean() > 0.99
    assert (mask == 2).sum() == pytest.approx(whole.lesion_pixels, rel=0.05)
    assert read_photo(out / "labelme/large.jpg.jpg").shape == (3001, 4001, 3)
    assert read_photo(out / "overlays/large.jpg.jpg").shape == (1440, 1920, 3)


def test_help_loads_no_heavy_library():
    code = "from crop_severity_ros.apps.cli import main; main(['grade', '--help'])"
    run = subprocess.run([sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True, check=True)
    assert "--overlays" in run.stdout
    assert not {"numpy", "cv2", "pydantic", "openvino", "torch"} & set(run.stderr.split())
