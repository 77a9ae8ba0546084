import cv2
import numpy as np
import pytest

from crop_severity_ros.errors import InputError
from crop_severity_ros.simulation.field import PLANT_SPACING, Bed, generate_field
from crop_severity_ros.simulation.machine import CAMERA, RIG
from crop_severity_ros.simulation.real_photos import load_leaflet_pools, load_soil_tiles
from crop_severity_ros.synthesis.beds import DISEASED, HEALTHY, LEAFLETS_PER_PLANT

BED = Bed(6 * PLANT_SPACING)


@pytest.fixture(scope="module")
def short_field():
    return generate_field(0, BED, disease_fractions={DISEASED: 0.5})


def test_the_camera_is_full_hd_at_half_a_millimetre_and_covers_the_boom():
    assert (CAMERA.width, CAMERA.height, CAMERA.pixel_size) == (1920, 1080, 0.0005)
    assert CAMERA.swath > RIG.boom.nozzles * RIG.boom.spacing


def test_leaflets_overlap_and_have_their_true_size(short_field):
    leaf_ids = short_field.labels >> 1
    for top_leaf_id in range(LEAFLETS_PER_PLANT, leaf_ids.max() + 1, LEAFLETS_PER_PLANT):
        mask = (leaf_ids == top_leaf_id).view(np.uint8)
        assert 0.06 < 2 * cv2.minEnclosingCircle(cv2.findNonZero(mask))[1] * short_field.pixel_size < 0.092
        assert len(set(leaf_ids[cv2.dilate(mask, np.ones((3, 3))) > 0]) - {0, top_leaf_id}) > 0


def test_a_plants_severity_is_that_of_its_worst_leaf_as_the_camera_sees_it(short_field):
    assert sum(plant.severity > 0 for plant in short_field.plants) == 9
    for plant in short_field.plants:
        truth = CAMERA.render_ground_truth(short_field, np.array([plant.x - CAMERA.x, 0, 0]))
        column = round(CAMERA.width / 2 - plant.offset / CAMERA.pixel_size)
        window = np.s_[270:810, column - 270 : column + 270]
        leaf_ids, lesion = truth.leaf_ids[window], truth.lesion[window]
        severities = [lesion[leaf_ids == leaf_id].mean() for leaf_id in np.unique(leaf_ids[lesion])]
        assert max(severities, default=0) == pytest.approx(plant.severity)
        assert (plant.condition == HEALTHY) == (plant.severity == 0)


@pytest.mark.parametrize("x", [0.2, BED.length - CAMERA.x, 5 * BED.length + 0.2])
def test_a_cropped_frame_equals_a_warped_one_with_other_noise(short_field, x):
    cropped, warped = (CAMERA.render_image(short_field, np.array([x + shift, 0, shift / 1e3])) for shift in (0, 3e-6))
    assert 1.5 < cv2.absdiff(cropped, warped).mean() < 3


def write_labelled_leaves(directory, lesion_pixel_counts):
    for name in ("images", "masks"):
        (directory / name).mkdir()
    for index, count in enumerate(lesion_pixel_counts):
        mask = cv2.ellipse(np.zeros((300, 200), np.uint8), (100, 150), (70, 140), 0, 0, 360, 1, cv2.FILLED)
        mask[150, 60 : 60 + count] = 2
        cv2.imwrite(str(directory / f"masks/{index}.png"), mask)
        cv2.imwrite(str(directory / f"images/{index}.png"), cv2.merge([100 * mask] * 3))


def test_a_leaf_with_any_labelled_lesion_is_not_healthy(tmp_path):
    write_labelled_leaves(tmp_path, [0, 2, 50])
    assert {name: len(pool) for name, pool in load_leaflet_pools(tmp_path).items()} == {HEALTHY: 1, DISEASED: 2}


def test_photos_with_no_healthy_leaf_are_refused(tmp_path):
    write_labelled_leaves(tmp_path, [2])
    with pytest.raises(InputError, match="found 0 leaves with no lesion and 1 with"):
        load_leaflet_pools(tmp_path)


def test_overgrown_soil_photos_are_used_only_if_there_are_no_others(tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((16, 16, 3), (40, 150, 50), np.uint8))
    assert [tile[0, 0].tolist() for tile in load_soil_tiles(tmp_path)] == [[40, 150, 50]]
    cv2.imwrite(str(tmp_path / "bare.png"), np.full((16, 16, 3), (70, 92, 118), np.uint8))
    assert [tile[0, 0].tolist() for tile in load_soil_tiles(tmp_path)] == [[70, 92, 118]]
