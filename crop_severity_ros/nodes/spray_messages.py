"""The dose node's messages, to and from the sprayer's plain values."""

import math
from collections.abc import Iterable

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, NavSatFix
from std_msgs.msg import Header

from crop_severity_ros import msg
from crop_severity_ros.nodes.images import byte_array
from crop_severity_ros.nodes.running import seconds, stamp_at
from crop_severity_ros.spraying.feedback import Feedback
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.position import Fix
from crop_severity_ros.spraying.projection import Lens
from crop_severity_ros.spraying.record import FlaggedPlant
from crop_severity_ros.spraying.sprayer import Command

L_MIN_PER_M3_S = 60_000


def motion(odometry: Odometry) -> tuple[float, Pose, Velocity]:
    place, q, twist = odometry.pose.pose.position, odometry.pose.pose.orientation, odometry.twist.twist
    x, y = q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z, 2 * (q.w * q.z + q.x * q.y)
    pose = Pose(place.x, place.y, math.atan2(y, x) if x or y else math.nan)
    return seconds(odometry.header.stamp), pose, Velocity(twist.linear.x, twist.linear.y, twist.angular.z)


def lens(info: CameraInfo) -> Lens:
    """Of the unrectified picture, in the sensor's pixels. Binning only scales the picture, so it does not matter."""
    roi, k = info.roi, info.k.tolist()
    centre = (k[2] - roi.x_offset, k[5] - roi.y_offset)
    size = (roi.width or info.width, roi.height or info.height)
    return Lens(*size, (k[0], k[4]), centre, info.distortion_model, tuple(info.d))


def fix(message: NavSatFix) -> Fix:
    east, north = message.position_covariance[[0, 4]].tolist()
    known = message.status.status >= 0 and message.position_covariance_type != NavSatFix.COVARIANCE_TYPE_UNKNOWN
    deviation = math.sqrt(max(east, north)) if known and east >= 0 and north >= 0 else math.inf
    return Fix(seconds(message.header.stamp), message.longitude, message.latitude, deviation)


def feedback(message: msg.SprayFeedback) -> Feedback:
    return Feedback(message.sequence, message.flow * L_MIN_PER_M3_S if message.flow_known else None, message.fault)


def command_message(command: Command, now: float, valid_for: float) -> msg.SprayCommand:
    return msg.SprayCommand(
        header=Header(stamp=stamp_at(now)),
        sequence=command.sequence,
        valid_for=Duration(sec=int(valid_for), nanosec=round(valid_for % 1 * 1e9)),
        duty=byte_array(command.duty.astype(np.float32), "f"),
        rate=byte_array(command.rate.astype(np.float32), "f"),
        state=byte_array(command.state.astype(np.uint8)),
    )


def plants_message(header: Header, plants: Iterable[FlaggedPlant]) -> msg.FlaggedPlants:
    return msg.FlaggedPlants(
        header=header,
        plants=[
            msg.FlaggedPlant(
                position=Point(x=plant.x, y=plant.y),
                latitude=plant.place.latitude if plant.place else math.nan,
                longitude=plant.place.longitude if plant.place else math.nan,
                grade=plant.grade,
                action=getattr(msg.FlaggedPlant, plant.action.upper()),
                note=plant.note,
            )
            for plant in plants
        ],
    )
