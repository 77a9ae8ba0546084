import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

from crop_severity_ros.perception import Grader
from crop_severity_ros.simulation.camera import Camera
from crop_severity_ros.simulation.field import Bed, generate_field
from crop_severity_ros.synthesis.beds import draw_leaflet_pools
from crop_severity_ros.synthesis.textures import draw_soil

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# No shrinking: a failing drive through a field would take minutes to shrink.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public photo sets that docs/model.md lists."""
    if not os.environ.get("CROP_SEVERITY_DATA"):
        pytest.skip("CROP_SEVERITY_DATA does not name the photo sets")
    return Path(os.environ["CROP_SEVERITY_DATA"])


@pytest.fixture(scope="session")
def grader():
    return Grader(device="cpu")


@pytest.fixture(scope="session")
def camera():
    """640 x 480, with leaflets about 75 pixels long."""
    return Camera(pixel_size=0.001, width=640, height=480)


@pytest.fixture(scope="session")
def field(camera):
    soil = draw_soil(np.random.default_rng(0), 300, 300)
    return generate_field(1, Bed(7.2), surfaces=[[soil]], pixel_size=camera.pixel_size)


@pytest.fixture(scope="session")
def sick_pose(camera, field):
    """Where the vehicle is when its camera sees the most disease."""
    poses = (np.array([x, 0.16, 0]) for x in np.arange(0, 7, 0.2))
    return max(poses, key=lambda pose: camera.render_ground_truth(field, pose).lesion.sum())


@pytest.fixture(scope="session")
def picture(camera, field, sick_pose):
    """640 x 480, of generated plants with lesions."""
    bgr = camera.render_image(field, sick_pose)
    bgr.flags.writeable = False
    return bgr


@pytest.fixture
def leaf_and_soil_options(tmp_path):
    """The simulator's options for one healthy and one spotted labelled leaf, on soil of the colour (11, 22, 99)."""
    for directory in ("leaves/images", "leaves/masks", "soil"):
        (tmp_path / directory).mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "soil/soil.png"), np.full((64, 64, 3), (11, 22, 99), np.uint8))
    pools = draw_leaflet_pools(np.random.default_rng(0))
    for name, pool in pools.items():
        leaflet = max(pool, key=lambda leaflet: leaflet.labels.sum())
        cv2.imwrite(str(tmp_path / f"leaves/masks/{name}.png"), leaflet.mask + leaflet.labels)
        cv2.imwrite(str(tmp_path / f"leaves/images/{name}.png"), leaflet.bgr)
    return "--leaves", tmp_path / "leaves", "--soil", tmp_path / "soil"
