"""The simulated sprayer. config/simulation.yaml describes the same machine to the dose node."""

import math

from crop_severity_ros.simulation.camera import Camera
from crop_severity_ros.spraying.projection import Lens
from crop_severity_ros.spraying.rig import Boom, CameraMount, Rig

POLICY = "general_water"
CAMERA = Camera()
_CANOPY_HEIGHT = 0.1
RIG = Rig(
    boom=Boom(
        nozzles=8,
        spacing=0.115,
        x=0,
        y=0,
        footprint_width=0.115,
        footprint_length=0.04,
        flow_l_min=0.30636,
        open_delay=0.03,
        close_delay=0.02,
        min_duty=0.2,
        min_pulse=0.02,
    ),
    cameras={
        "camera": CameraMount(
            x=CAMERA.x, y=0, z=CAMERA.canopy_distance + _CANOPY_HEIGHT, roll=0, pitch=math.pi / 2, yaw=0
        )
    },
    canopy_height=_CANOPY_HEIGHT,
)
LENS = Lens(CAMERA.width, CAMERA.height, (CAMERA.focal_length, CAMERA.focal_length), CAMERA.principal_point)
