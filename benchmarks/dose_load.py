"""The dose node under four 30 Hz cameras, with 24 nozzles."""

import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
from camera import RATE, isolated, spin
from crop_severity_ros.msg import FrameSeverity, SprayCommand
from machine import cpu_name
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from timing import peak_megabytes

from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.profile import load_profile
from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.nodes.grade_messages import severity_message
from crop_severity_ros.nodes.processes import NodeProcess
from crop_severity_ros.nodes.running import executor_for, seconds, stamp_at
from crop_severity_ros.nodes.simulator import create_camera_info
from crop_severity_ros.simulation.field import Bed, generate_field
from crop_severity_ros.simulation.machine import CAMERA, RIG

WARM_UP, SECONDS = 8, 30


def dose_load(scratch: Path) -> None:
    node, commands, count = rclpy.create_node("rig"), [], 216
    field, profile = generate_field(0, Bed(count / RATE)), load_profile("general")
    views = (CAMERA.render_ground_truth(field, np.array([step / RATE, 0, 0])) for step in range(count))
    frames = [
        severity_message(Header(), grade_segmentation(view, profile, ModelName("truth", "")), 0) for view in views
    ]
    names = [f"camera{index}" for index in range(4)]
    outputs = [
        (
            node.create_publisher(FrameSeverity, f"{n}/severity", 5),
            node.create_publisher(CameraInfo, f"{n}/camera_info", 1),
        )
        for n in names
    ]
    odometry, info, began = node.create_publisher(Odometry, "odom", 10), create_camera_info(), time.time()

    def shoot() -> None:
        step = int((time.time() - began) * RATE)
        for index, (severity, lens) in enumerate(outputs):
            frame = frames[(step + 50 * index) % count]
            frame.header.stamp = stamp_at(began + step / RATE)
            severity.publish(frame)
            lens.publish(info)

    def drive() -> None:
        now = time.time()
        message = Odometry(header=Header(stamp=stamp_at(now), frame_id="odom"))
        message.pose.pose.position.x, message.twist.twist.linear.x = now - began, 1.0
        odometry.publish(message)

    node.create_timer(1 / RATE, shoot)
    node.create_timer(0.02, drive)
    node.create_subscription(
        SprayCommand, "spray_command", lambda m: commands.append((seconds(m.header.stamp), any(m.duty))), 50
    )
    mount = RIG.cameras["camera"].model_dump(include={"x", "z", "roll", "pitch", "yaw"})
    parameters = {f"boom.{key}": value for key, value in RIG.boom} | {"boom.nozzles": 24, "cameras": names}
    for index, name in enumerate(names):
        parameters |= {f"{name}.{key}": value for key, value in mount.items()} | {f"{name}.y": 0.75 * (1.5 - index)}
    parameters |= {"policy": "general_water", "canopy_height": RIG.canopy_height, "records": str(scratch)}
    executor, arm = executor_for(node), node.create_client(SetBool, "dose/arm")
    with NodeProcess("dose", scratch / "dose.log", **parameters) as process:
        spin(executor, WARM_UP)
        arm.call_async(SetBool.Request(data=True))
        watched, start = psutil.Process(process.process.pid), time.time()
        watched.cpu_percent()
        spin(executor, SECONDS)
        load = f"{watched.cpu_percent() / 100:.2f} of a core, {peak_megabytes(watched.pid):.0f} MB at most"
    stamps, spraying = np.array([each for each in commands if start < each[0] < start + SECONDS]).T
    gap = 1000 * np.percentile(np.diff(stamps), 99)
    print(
        f"dose: {len(stamps) / SECONDS:.1f} commands a second, {gap:.1f} ms apart "
        f"at the 99th percentile, {spraying.mean():.0%} of them spraying; {load}"
    )


if __name__ == "__main__":
    print(f"{cpu_name()}; {SECONDS} s, with the cameras and the receiver on the same cores")
    with isolated() as folder:
        dose_load(folder)
