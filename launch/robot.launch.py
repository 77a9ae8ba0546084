"""One camera's severity node and the dose node. It also takes the arguments of severity.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    camera = LaunchConfiguration("camera")
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="Your machine's parameters; start from config/simulation.yaml"),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(Path(__file__).with_name("severity.launch.py")))
            ),
            DeclareLaunchArgument("odom", default_value="odom", description="The odometry's topic"),
            DeclareLaunchArgument("fix", default_value="fix", description="The satellite receiver's topic"),
            DeclareLaunchArgument("camera_info", default_value=[camera, "/camera_info"], description="Its topic"),
            DeclareLaunchArgument("rviz", default_value="false", description="Open RViz"),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(Path(__file__).parents[1] / "config" / "sprayer.rviz")],
                parameters=[{"use_sim_time": LaunchConfiguration("use_sim_time")}],
                remappings=[("/camera/overlay", [camera, "/overlay"]), ("/markers", "markers")],
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
            Node(
                package="crop_severity_ros",
                executable="dose_node",
                parameters=[LaunchConfiguration("config"), {"use_sim_time": LaunchConfiguration("use_sim_time")}],
                remappings=[
                    ("odom", LaunchConfiguration("odom")),
                    ("fix", LaunchConfiguration("fix")),
                    ([camera, "/camera_info"], LaunchConfiguration("camera_info")),
                ],
                output="screen",
                on_exit=Shutdown(reason="the dose node ended"),
            ),
        ]
    )
