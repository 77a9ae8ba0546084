"""The machine: its boom, cameras and timeouts. These declarations are also the dose node's parameters.

Positions are in the vehicle's frame (the odometry's child frame): x forward, y left, z up from the ground.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from crop_severity_ros.arrays import Floats
from crop_severity_ros.documents import Strict

MOST_NOZZLES = 64
Share = Annotated[float, Field(ge=0, le=1)]
Offset = Annotated[float, Field(ge=-20, le=20)]


class Boom(Strict):
    nozzles: int = Field(ge=1, le=MOST_NOZZLES, description="Number of nozzles, evenly spaced")
    spacing: float = Field(ge=0.02, le=1, description="Between neighbouring nozzles, m")
    x: Offset = Field(description="The boom's middle, ahead of the vehicle's origin, m")
    y: Offset = Field(description="The boom's middle, left of the vehicle's origin, m")
    footprint_width: float = Field(ge=0.02, le=2, description="One nozzle's spray across the row at the canopy, m")
    footprint_length: float = Field(ge=0.005, le=0.5, description="One nozzle's spray along the row at the canopy, m")
    flow_l_min: float = Field(gt=0, le=50, description="One nozzle's flow when fully open, L/min")
    open_delay: float = Field(ge=0, le=0.5, description="From a command to spray reaching the canopy, s")
    close_delay: float = Field(ge=0, le=0.5, description="From a command to spray ending at the canopy, s")
    min_duty: float = Field(ge=0, le=1, description="The lowest duty that sprays properly; 1 for on/off valves")
    min_pulse: float = Field(ge=0, le=1, description="The shortest opening that the valve carries out, s")

    @property
    def offsets(self) -> Floats:
        """Each nozzle's y, from left to right."""
        return self.y + ((self.nozzles - 1) / 2 - np.arange(self.nozzles)) * self.spacing

    @property
    def positions(self) -> Floats:
        return np.column_stack([np.full(self.nozzles, self.x), self.offsets])


class CameraMount(Strict):
    namespace: str | None = Field(None, description="Of its `severity` and `camera_info`; the camera's name if unset")
    x: Offset = Field(description="The lens, ahead of the vehicle's origin, m")
    y: Offset = Field(description="The lens, left of the vehicle's origin, m")
    z: float = Field(gt=0, le=10, description="The lens, above the ground, m")
    roll: float = Field(ge=-6.3, le=6.3, description="About the line of sight, rad")
    pitch: float = Field(ge=0.3, le=2.85, description="Down from level, rad; 1.5708 looks straight down")
    yaw: float = Field(ge=-6.3, le=6.3, description="To the left, rad; at 0 the top of the picture is ahead")
    time_offset: float = Field(0.0, ge=-2, le=2, description="Added to its stamps to give the time of exposure, s")
    timeout: float = Field(0.5, ge=0.05, le=3, description="Its nozzles close when its newest frame is older, s")
    region: tuple[Share, Share, Share, Share] = Field(
        (0.0, 0.0, 1.0, 1.0), description="The part of the picture to use: left, top, right, bottom, from 0 to 1"
    )

    @model_validator(mode="after")
    def _region_has_area(self) -> "CameraMount":
        if self.region[0] >= self.region[2] or self.region[1] >= self.region[3]:
            raise ValueError("region must be left, top, right, bottom, with left < right and top < bottom")
        return self


class Antenna(Strict):
    x: Offset = Field(description="The antenna, ahead of the vehicle's origin, m")
    y: Offset = Field(description="The antenna, left of the vehicle's origin, m")
    timeout: float = Field(1.5, ge=0.05, le=5, description="All nozzles close when the newest fix is older, s")
    max_error: float = Field(0.5, gt=0, le=10, description="All nozzles close when the fix's deviation is larger, m")
    zone_buffer: float = Field(0.0, ge=0, le=500, description="Kept dry around every no-spray zone, m")


class Rig(Strict):
    boom: Boom
    cameras: dict[str, CameraMount] = Field(min_length=1, max_length=16, description="The cameras' names")
    antenna: Antenna | None = None
    canopy_height: float = Field(ge=0, le=5, description="Of the leaves above the ground, m")
    leaf_length: float = Field(
        0.075, ge=0.005, le=2, description="Of a typical leaf or leaflet, m; under 60 pixels, no ground counts as clean"
    )
    command_rate: float = Field(100.0, ge=10, le=500, description="Of `spray_command`, Hz")
    valid_for: float = Field(0.15, ge=0.02, le=1, description="How long a controller may follow one command, s")
    odom_timeout: float = Field(0.2, ge=0.02, le=1, description="All nozzles close when odometry is older, s")
    min_speed: float = Field(0.05, ge=0.01, le=2, description="Slower than this counts as standing, m/s")
    feedback_timeout: float = Field(0.5, ge=0.05, le=3, description="Disarms when commands go unanswered this long, s")
    require_feedback: bool = Field(False, description="Expect `spray_feedback` even before any has been heard")

    @model_validator(mode="after")
    def _parts_fit_together(self) -> "Rig":
        for name, camera in self.cameras.items():
            if camera.z < self.canopy_height + 0.05:
                raise ValueError(f"{name}.z must be at least 0.05 m above canopy_height")
            if math.hypot(camera.x - self.boom.x, camera.y - self.boom.y) > 12:
                raise ValueError(f"camera '{name}' must be within 12 m of the boom's middle")
        if self.valid_for < 2 / self.command_rate:
            raise ValueError("valid_for must last at least two periods of command_rate")
        if self.boom.nozzles * self.boom.spacing > 24:
            raise ValueError("boom.nozzles times boom.spacing must be at most 24 m")
        return self
