"""The simulator node: a camera, odometry and valves on a vehicle that drives along a periodic bed."""

import json
from array import array
from collections import deque
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from geometry_msgs.msg import Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float32, Float32MultiArray, Header, String

from crop_severity_ros.nodes.parameters import read_settings
from crop_severity_ros.nodes.running import ProductNode, run, stamp_at
from crop_severity_ros.nodes.settings import SimulatorSettings
from crop_severity_ros.nodes.spray_messages import L_MIN_PER_M3_S
from crop_severity_ros.simulation.field import PLANT_SPACING, Bed, Field, generate_field
from crop_severity_ros.simulation.machine import CAMERA, RIG
from crop_severity_ros.simulation.real_photos import generate_photo_field, load_leaflet_pools, load_soil_tiles

GROUND_TRUTH_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ODOMETRY_PERIOD = 0.02
_VALVE_TIMEOUT = 0.5
"""The valves close when their controller sends nothing for this long, s."""


def create_camera_info() -> CameraInfo:
    focal_length, (x, y) = CAMERA.focal_length, CAMERA.principal_point
    return CameraInfo(
        width=CAMERA.width,
        height=CAMERA.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=[focal_length, 0.0, x, 0.0, focal_length, y, 0.0, 0.0, 1.0],
        r=np.eye(3).ravel().tolist(),
        p=[focal_length, 0.0, x, 0.0, 0.0, focal_length, y, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def _create_field(settings: SimulatorSettings) -> Field:
    surfaces = [load_soil_tiles(Path(settings.soil).expanduser())] if settings.soil else []
    if settings.images:
        return generate_photo_field(Path(settings.images).expanduser(), surfaces)
    pools = load_leaflet_pools(Path(settings.leaves).expanduser()) if settings.leaves else None
    return generate_field(settings.seed, Bed(settings.plants_per_row * PLANT_SPACING), pools, surfaces)


class SimulatorNode(ProductNode):
    def __init__(self, field: Field | None = None, settings: SimulatorSettings | None = None) -> None:
        """`settings` replaces the ROS parameters, and `field` the field that they describe."""
        super().__init__("simulator")
        settings = settings or read_settings(self, SimulatorSettings)
        self._speed, self._tank_litres = settings.speed, settings.tank_litres
        self._field = field or _create_field(settings)
        cv2.setNumThreads(1)  # Idle workers spin, on cores that the other nodes need.
        self._camera_info = create_camera_info()
        # Frames are rendered straight into the message's buffer.
        self._image = Image(width=CAMERA.width, height=CAMERA.height, encoding="bgr8", step=3 * CAMERA.width)
        self._image.data = array("B", bytes(self._image.step * CAMERA.height))
        self._pixels = np.frombuffer(self._image.data, np.uint8).reshape(CAMERA.height, CAMERA.width, 3)
        self._image_publisher = self.create_publisher(Image, "camera/image", 2)
        self._info_publisher = self.create_publisher(CameraInfo, "camera/camera_info", 2)
        self._odometry_publisher = self.create_publisher(Odometry, "odom", 10)
        self._flow_publisher = self.create_publisher(Float32, "flow", 1)
        ground_truth = {
            "format_version": 1,
            "bed_length": self._field.bed.length,
            "plants": [plant._asdict() for plant in self._field.plants],
        }
        self.create_publisher(String, "ground_truth", GROUND_TRUTH_QOS).publish(String(data=json.dumps(ground_truth)))
        # Only so that RViz's view can follow the vehicle. The ROS wheels have neither tf2 nor RViz.
        self._tf = import_module("tf2_ros").TransformBroadcaster(self) if find_spec("tf2_ros") else None
        self._start_time = self.now()
        self._valve_commands: deque[tuple[float, float]] = deque([(0.0, 0.0)], maxlen=100)
        self.create_subscription(Float32MultiArray, "valves", self._on_valves, 1)
        self.create_timer(1 / settings.frame_rate, self._publish_frame)
        self.create_timer(_ODOMETRY_PERIOD, self._publish_odometry)
        self.create_timer(_ODOMETRY_PERIOD, self._publish_flow)

    def compute_x(self, time: float) -> float:
        return self._speed * (time - self._start_time)

    def _publish_frame(self) -> None:
        now = self.now()
        self._camera_info.header = self._image.header = Header(stamp=stamp_at(now), frame_id="camera_optical_frame")
        if self._image_publisher.get_subscription_count():
            CAMERA.render_image(self._field, np.array([self.compute_x(now), 0, 0]), self._pixels)
            self._image_publisher.publish(self._image)
        self._info_publisher.publish(self._camera_info)

    def _on_valves(self, valves: Float32MultiArray) -> None:
        self._valve_commands.append((self.now(), sum(valves.data)))

    def _publish_odometry(self) -> None:
        now = self.now()
        odometry = Odometry(header=Header(stamp=stamp_at(now), frame_id="odom"), child_frame_id="base_link")
        odometry.pose.pose.position.x, odometry.twist.twist.linear.x = self.compute_x(now), self._speed
        self._odometry_publisher.publish(odometry)
        if self._tf:
            transform = Transform(translation=Vector3(x=self.compute_x(now)))
            self._tf.sendTransform(
                TransformStamped(header=odometry.header, child_frame_id="base_link", transform=transform)
            )

    def _publish_flow(self) -> None:
        now, commands = self.now(), self._valve_commands
        while len(commands) > 1 and commands[1][0] <= now - RIG.boom.open_delay:
            commands.popleft()
        command_time, total_duty = commands[0]
        flow_l_min = total_duty * RIG.boom.flow_l_min * (self._tank_litres > 0 and now - command_time < _VALVE_TIMEOUT)
        self._tank_litres -= flow_l_min * _ODOMETRY_PERIOD / 60
        self._flow_publisher.publish(Float32(data=flow_l_min / L_MIN_PER_M3_S))


if __name__ == "__main__":
    run(SimulatorNode, pictures=True)
