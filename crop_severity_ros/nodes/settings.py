"""Each node's parameters, declared once. Validation, launch arguments and the reference page come from here."""

from typing import Literal

from pydantic import Field, model_validator

from crop_severity_ros.documents import Strict
from crop_severity_ros.spraying.rig import Rig


class SeveritySettings(Strict):
    profile: str = Field("general", description="A built-in profile's name, or a profile's path")
    model: str = Field("default", description="default, carafe-se, dedb, a model folder or Ultralytics .pt weights")
    device: str = Field("auto", description="auto, cpu, cuda, cuda:N or cpu-float")
    threads: int = Field(0, ge=0, le=256, description="For the network on the CPU; 0 means up to four")
    image_transport: Literal["raw", "compressed"] = Field("raw", description="Take `image` or `image/compressed`")


class DoseSettings(Rig):
    policy: str = Field(description="An example policy's name, or a policy's path")
    zones: str = Field("", description="A GeoJSON file of no-spray zones; needs `antenna`")
    records: str = Field(
        "", description="The folder of all jobs' records; `crop_severity_records` in ROS_HOME if empty"
    )
    job: str = Field(
        "", pattern=r"^(\w[\w .-]*)?$", description="This job's folder in `records`; today's date if empty"
    )


class SimulatorSettings(Strict):
    seed: int = Field(0, ge=0, description="Of the generated field")
    speed: float = Field(0.7, ge=0, le=5, description="Of the vehicle, m/s")
    images: str = Field("", description="A directory of photos to place along the bed instead of plants")
    leaves: str = Field("", description="A directory of labelled photos whose leaves make the plants; drawn if empty")
    soil: str = Field("", description="A directory of photos of bare ground; drawn soil, mulch and straw if empty")
    plants_per_row: int = Field(48, ge=4, le=200, description="In each of the three rows, before the bed repeats")
    frame_rate: float = Field(20.0, ge=1, le=300, description="Of the camera, Hz")
    tank_litres: float = Field(100.0, ge=0, description="The flow stops when this much has been sprayed")

    @model_validator(mode="after")
    def _check_plant_source(self) -> "SimulatorSettings":
        if self.images and self.leaves:
            raise ValueError("images and leaves are both set; set at most one")
        return self
