"""For launch_testing: starts the launch file that the `file` argument names, beside whatever it lacks."""

import unittest
from contextlib import ExitStack
from pathlib import Path

import launch_testing
import rclpy
import yaml
from ament_index_python import get_package_share_directory
from crop_severity_ros.msg import FrameSeverity, SprayCommand
from launch.actions import IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from ros_graph import Graph
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from crop_severity_ros.nodes.transport import config_file
from launch import LaunchDescription


def generate_test_description():
    folder = Path(get_package_share_directory("crop_severity_ros"), "launch")
    config = [("config", LaunchConfiguration("config", default=str(folder.parent / "config/simulation.yaml")))]
    included = IncludeLaunchDescription(
        [f"{folder}/", LaunchConfiguration("file"), ".launch.py"], launch_arguments=config
    )
    return LaunchDescription([included, launch_testing.actions.ReadyToTest()])


class Running(unittest.TestCase):
    def test_frames_are_graded_and_the_sprayer_waits_to_be_armed(self, test_args):
        rclpy.init(args=[])
        self.addCleanup(rclpy.shutdown)
        with ExitStack() as stack:
            graph = Graph(Path.cwd(), stack)
            if test_args["file"] != "simulation":
                topics = ("camera/image:=/usb/image_raw", "camera/camera_info:=/usb/camera_info", "odom:=/wheels")
                graph.start("simulator", *(part for topic in topics for part in ("-r", topic)))
            frames = graph.listen(FrameSeverity, f"{test_args.get('camera', 'camera')}/severity")
            graph.until(lambda: frames and frames[-1].leaves)
            self.assertEqual(frames[-1].profile, test_args.get("profile", "general"))
            if test_args["file"] != "severity":
                commands = graph.listen(SprayCommand, "spray_command")
                graph.until(lambda: commands)
                self.assertEqual(set(commands[-1].state), {SprayCommand.DISARMED})
                graph.until(lambda: graph.call(SetBool, "dose/arm", data=True).success)
                graph.until(lambda: any(commands[-1].duty))
                self.check_rviz_displays(graph)

    def check_rviz_displays(self, graph):
        """Subscribes as each display would, since RViz itself may not be installed."""
        view = yaml.safe_load(config_file("sprayer.rviz").read_text())["Visualization Manager"]
        heard = {}
        for display in view["Displays"]:
            package, kind = display["Class"].split("/")
            self.assertEqual(package, "rviz_default_plugins")
            if topic := display.get("Topic"):
                qos = QoSProfile(
                    depth=topic["Depth"],
                    reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
                    durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
                )
                heard[kind] = graph.listen({"Image": Image, "MarkerArray": MarkerArray}[kind], topic["Value"], qos)
        graph.until(lambda: heard["Image"] and heard["MarkerArray"] and heard["MarkerArray"][-1].markers[0].points)
        frames = {marker.header.frame_id for marker in heard["MarkerArray"][-1].markers}
        self.assertEqual(frames, {view["Global Options"]["Fixed Frame"]})


@launch_testing.post_shutdown_test()
class Ended(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
