"""The real dose node and controller. The test is their odometry and camera, over ground that is all due."""

import json
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import shapely
from crop_severity_ros.msg import FlaggedPlants, FrameSeverity, SprayCommand
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, NavSatFix
from spray_bench import EARTH, POLICY, RELEASED_CONFIG, in_degrees
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from crop_severity_ros import srv
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.nodes.grade_messages import severity_message
from crop_severity_ros.nodes.running import seconds, stamp_at
from crop_severity_ros.nodes.simulator import create_camera_info
from crop_severity_ros.nodes.transport import config_file
from crop_severity_ros.spraying.policy import EXAMPLES

CONFIG = ("--params-file", str(config_file("simulation.yaml")))
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Vehicle:
    def __init__(self, graph, speed=1.0, severity=0.5, config=None, image_size=(1920, 1080), **parameters):
        self.graph, self.speed, self.offset, self.began, self.paused = graph, speed, 0.0, time.time(), False
        arguments = ("--params-file", str(config)) if config else CONFIG
        self.dose = graph.start("dose", *arguments, records=str(graph.folder), **parameters)
        self.commands = graph.listen(SprayCommand, "spray_command")
        lesion = np.arange(48 * 64).reshape(48, 64) < severity * 48 * 64
        found = Segmentation(np.ones((48, 64), np.uint16), lesion, np.ones(2), *image_size)
        self._frame = severity_message(Header(), grade_segmentation(found, POLICY.profile, ModelName("drawn", "")), 0)
        kinds = {"odom": Odometry, "camera/severity": FrameSeverity, "fix": NavSatFix, "/clock": Clock}
        self._out = {topic: graph.node.create_publisher(kind, topic, 5) for topic, kind in kinds.items()}
        graph.node.create_publisher(CameraInfo, "camera/camera_info", LATCHED).publish(create_camera_info())
        graph.node.create_timer(0.02, self._publish)

    @property
    def x(self):
        return self.speed * (time.time() - self.began)

    def _publish(self):
        if self.paused:
            return
        self._frame.header = header = Header(stamp=stamp_at(time.time() + self.offset), frame_id="odom")
        odometry, fix = Odometry(header=header), NavSatFix(header=header, position_covariance_type=2)
        odometry.pose.pose.position.x, odometry.twist.twist.linear.x = self.x, self.speed
        fix.status.status, fix.position_covariance[[0, 4]] = 0, 0.02**2
        fix.longitude, fix.latitude = EARTH(self.x, 0, inverse=True)
        for topic, message in (
            ("/clock", Clock(clock=header.stamp)),
            ("odom", odometry),
            ("camera/severity", self._frame),
            ("fix", fix),
        ):
            self._out[topic].publish(message)

    def arm(self, on=True):
        assert self.graph.call(SetBool, "dose/arm", data=on).success

    def until_state(self, state):
        self.commands.clear()
        return self.graph.until(lambda: self.commands and set(self.commands[-1].state) == {state} and self.commands[-1])


def test_it_starts_disarmed_sprays_when_armed_and_ends_with_every_valve_closed(graph):
    vehicle = Vehicle(graph)
    markers = graph.listen(MarkerArray, "markers")
    graph.until(lambda: markers and any(each.ns == "nozzles due" and each.points for each in markers[-1].markers))
    assert not any(any(command.duty) for command in vehicle.commands)
    vehicle.arm()
    command = vehicle.until_state(SprayCommand.SPRAYING)
    assert (*command.duty, *command.rate, seconds(command.valid_for)) == pytest.approx([0.5] * 8 + [222] * 8 + [0.15])
    vehicle.arm(False)
    vehicle.until_state(SprayCommand.DISARMED)
    vehicle.arm()
    vehicle.until_state(SprayCommand.SPRAYING)
    vehicle.dose.process.send_signal(signal.SIGINT)
    graph.until(lambda: vehicle.dose.process.poll() is not None, 5)
    graph.spin(0.2)
    assert list(vehicle.commands[-1].duty) == [0] * 8
    assert vehicle.dose.process.returncode == 0


def test_simulated_time_that_pauses_or_loops_does_not_spray(graph):
    vehicle = Vehicle(graph, use_sim_time=True)
    vehicle.until_state(SprayCommand.DISARMED)
    vehicle.arm()
    vehicle.until_state(SprayCommand.SPRAYING)
    vehicle.paused = True
    graph.spin(0.3)
    vehicle.commands.clear()
    graph.reported("/dose", "")
    assert not any(any(command.duty) for command in vehicle.commands)
    vehicle.paused, vehicle.offset = False, -100
    graph.reported("/dose", "jumped")
    assert not any(any(command.duty) for command in vehicle.commands)
    vehicle.arm()
    vehicle.until_state(SprayCommand.SPRAYING)


def test_the_released_configuration_sprays_with_a_coarse_camera_and_reports_it(graph):
    vehicle = Vehicle(graph, config=RELEASED_CONFIG, image_size=(640, 360))
    vehicle.arm()
    vehicle.until_state(SprayCommand.SPRAYING)
    report = graph.reported("/dose", "too coarse at 1.50 mm per pixel")
    assert "768x432 pixels" in report["message"]
    assert report["camera.mm_per_pixel"] == "1.50"


def test_a_zone_closes_the_boom(graph, tmp_path):
    ponds = shapely.MultiPolygon([shapely.box(x, -5, x + 1, 5) for x in range(0, 200, 3)])
    (tmp_path / "zones.geojson").write_text(json.dumps(in_degrees(ponds).__geo_interface__))
    vehicle = Vehicle(graph, zones=str(tmp_path / "zones.geojson"), **{"antenna.x": 0, "antenna.y": 0})
    vehicle.arm()
    for state in (SprayCommand.SPRAYING, SprayCommand.NO_SPRAY_ZONE, SprayCommand.SPRAYING):
        command = vehicle.until_state(state)
    assert (seconds(command.header.stamp) - vehicle.began) % 3 > 1


def test_plants_to_scout_reach_an_operator_who_joins_late(graph):
    Vehicle(graph, severity=0.005)
    graph.until(lambda: graph.reported("/dose", "disarmed")["camera.mm_per_pixel"] == "0.50")
    lists = graph.listen(FlaggedPlants, "flagged_plants", LATCHED)
    plant = graph.until(lambda: lists and lists[-1].plants)[0]
    assert (plant.action, plant.grade, plant.note) == (plant.SCOUT, 1, "Look again in a few days.")


def test_a_nozzle_test_needs_arming(graph):
    vehicle, order = Vehicle(graph, speed=0.0), {"nozzles": [2], "duty": 1.0, "seconds": 1.0}
    assert "disarmed" in graph.call(srv.TestNozzles, "dose/test_nozzles", **order).message
    vehicle.arm()
    vehicle.until_state(SprayCommand.STOPPED)
    assert graph.call(srv.TestNozzles, "dose/test_nozzles", **order).message == "expect 0.005 L from each nozzle"
    graph.until(lambda: list(vehicle.commands[-1].duty) == [0, 0, 1, 0, 0, 0, 0, 0])
    assert not any(vehicle.until_state(SprayCommand.STOPPED).duty)


def test_an_invalid_policy_stops_it_naming_the_field(graph, tmp_path):
    (tmp_path / "policy.yaml").write_text(Path(EXAMPLES, "general_water.yaml").read_text().replace("177.6", "999"))
    node = graph.start("dose", *CONFIG, policy=str(tmp_path / "policy.yaml"))
    assert node.process.wait(60) == 1
    assert "grades.moderate.rate_l_ha: 999 is outside 111 to 222" in node.output


def test_what_must_be_measured_has_no_default(graph):
    node = graph.start("dose", policy="general_water")
    assert node.process.wait(60) == 1
    assert all(f"{name}: Field required" in node.output for name in ("boom", "cameras", "canopy_height"))
