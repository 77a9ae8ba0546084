"""The simulator, the example valve controller and both nodes. The sprayer starts disarmed, as on a robot."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from crop_severity_ros.nodes.settings import SimulatorSettings
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    here = Path(__file__).parent
    fields = {name: SimulatorSettings.model_fields[name] for name in ("seed", "speed", "images", "leaves", "soil")}
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=type(fields[name].default)) for name in fields
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", default_value=str(here.parent / "config" / "simulation.yaml")),
            *(
                DeclareLaunchArgument(name, default_value=str(field.default), description=field.description)
                for name, field in fields.items()
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(here / "robot.launch.py")),
                launch_arguments=[("config", LaunchConfiguration("config"))],
            ),
            Node(package="crop_severity_ros", executable="simulator_node", parameters=[parameters], output="screen"),
            Node(package="crop_severity_ros", executable="controller_node", output="screen"),
        ]
    )
