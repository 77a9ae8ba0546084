"""The severity node alone."""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from crop_severity_ros.nodes.settings import SeveritySettings
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    fields = SeveritySettings.model_fields
    image = LaunchConfiguration("image")
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=type(fields[name].default)) for name in fields
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("camera", default_value="camera", description="The namespace of the node's topics"),
            DeclareLaunchArgument(
                "image", default_value="image", description="The camera's topic, without /compressed"
            ),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Take the time from /clock"),
            *(
                DeclareLaunchArgument(name, default_value=str(field.default), description=field.description)
                for name, field in fields.items()
            ),
            Node(
                package="crop_severity_ros",
                executable="severity_node",
                namespace=LaunchConfiguration("camera"),
                parameters=[parameters | {"use_sim_time": LaunchConfiguration("use_sim_time")}],
                remappings=[("image", image), ("image/compressed", [image, "/compressed"])],
                output="screen",
            ),
        ]
    )
