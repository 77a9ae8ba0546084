import json

import cv2
import numpy as np
import pytest
from PIL import Image

from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.datasets.labelled_photos import list_labelled_photos
from crop_severity_ros.errors import InputError

MASK = np.zeros((100, 200), np.uint8)
MASK[10:91, 20:181], MASK[40:61, 60:101] = 1, 2
LEAF = {"label": "Healthy_Tissue", "points": [[20, 10], [180, 10], [180, 90], [20, 90]]}
SPOT = {"label": "ANTHRACNOSE", "points": [[100, 60], [60, 40]], "shape_type": "rectangle"}


@pytest.fixture
def directory(tmp_path):
    for name in ("images", "masks", "labels"):
        (tmp_path / name).mkdir()
    cv2.imwrite(str(tmp_path / "images/a.jpg"), np.full((100, 200, 3), (40, 150, 50), np.uint8))
    return tmp_path


def read(directory, **added):
    (photo,) = list_labelled_photos(directory, LabelMapping(added))
    truth = photo.read()[1]
    return (truth.leaf_ids > 0) + truth.lesion.astype(np.uint8)


def write_labelme(directory, *shapes):
    document = {"shapes": shapes, "imagePath": "..\\photos\\a.jpg", "imageWidth": "200", "imageHeight": "100"}
    (directory / "images/a.json").write_text(json.dumps(document), "utf-8-sig")


@pytest.mark.parametrize("values", [[0, 1, 2], [[0, 0, 0], [0, 176, 0], [255, 0, 0]], [[0] * 3, [1] * 3, [2] * 3]])
def test_masks_by_number_or_colour(directory, values):
    Image.fromarray(np.uint8(values)[MASK]).save(directory / "masks/a.png")
    assert np.array_equal(read(directory), MASK)


def test_labelme_as_it_is_really_saved(directory):
    write_labelme(directory, SPOT, LEAF)
    assert np.array_equal(read(directory), MASK)


def test_a_circle_is_its_centre_and_a_point_on_it(directory):
    write_labelme(directory, LEAF, {"label": "lesion", "points": [[100, 50], [100, 70]], "shape_type": "circle"})
    assert (read(directory) == 2).sum() == pytest.approx(np.pi * 20**2, rel=0.02)


def test_yolo_outlines(directory):
    (directory / "data.yaml").write_text("names: [leaf, lesion]")
    (directory / "labels/a.txt").write_text("0 .1 .1 .9 .1 .9 .9 .1 .9\r\n1 .3 .4 .5 .4 .5 .6 .3 .6\r\n\r\n")
    assert np.array_equal(read(directory), MASK)


def test_yolo_boxes_are_refused(directory):
    (directory / "labels/a.txt").write_text("0 .5 .5 .2 .2")
    with pytest.raises(InputError, match="boxes cannot give an area"):
        read(directory)


def test_an_unknown_label_lists_the_known_ones_and_can_be_mapped(directory):
    write_labelme(directory, LEAF, SPOT | {"label": "Rust"})
    with pytest.raises(InputError, match=r"unknown label 'Rust'.*anthracnose"):
        read(directory)
    assert np.array_equal(read(directory, rust="lesion"), MASK)
