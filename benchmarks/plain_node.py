"""The usual way to put YOLO on a robot: predict in the callback, with a queue of one."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import rclpy
from crop_severity_ros.msg import FrameSeverity
from sensor_msgs.msg import Image
from ultralytics import YOLO

from crop_severity_ros.imaging.ros_encodings import convert_to_bgr

if __name__ == "__main__":
    rclpy.init(args=[])
    node, model = rclpy.create_node("plain"), YOLO("yolo11n-seg.yaml")
    publisher = node.create_publisher(FrameSeverity, "severity", 5)

    def grade(image: Image) -> None:
        model.predict(convert_to_bgr(image), device="cpu", verbose=False)
        publisher.publish(FrameSeverity(header=image.header))

    node.create_subscription(Image, "image", grade, 1)
    rclpy.spin(node)
