import cv2
import numpy as np
import pytest

from crop_severity_ros.imaging.decoding import decode_image, read_photo


def create_gain(*gains):
    return lambda bgr: np.clip(np.rint(bgr * np.array(gains)), 0, 255).astype(np.uint8)


def add_shadow(bgr):
    rows, columns = np.indices(bgr.shape[:2])
    return np.where((columns + rows / 2 > 0.6 * bgr.shape[1])[..., None], bgr // 2, bgr)


PERTURBATIONS = {
    "half the exposure": create_gain(0.5),
    "1.5 times the exposure": create_gain(1.5),
    "warm cast": create_gain(0.85, 1, 1.15),
    "cool cast": create_gain(1.15, 1, 0.85),
    "hard shadow": add_shadow,
    "JPEG quality 50": lambda bgr: decode_image(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 50])[1].tobytes()),
    "rotated by 90 degrees": np.rot90,
    "half the size": lambda bgr: cv2.resize(bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


@pytest.fixture(scope="module")
def coffee(data, grader):
    photos = map(read_photo, sorted((data / "coffee/val/images").iterdir()))
    return [(bgr, grader.grade(bgr).severity) for bgr in photos]


@pytest.mark.parametrize("perturbation", PERTURBATIONS)
def test_severity_moves_by_under_seven_tenths_of_a_point(grader, coffee, perturbation):
    points = 100 * np.mean(
        [abs(grader.grade(PERTURBATIONS[perturbation](bgr)).severity - severity) for bgr, severity in coffee]
    )
    print(f" {perturbation}: {points:.2f} points")
    assert points < 0.7
