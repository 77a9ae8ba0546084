"""The sprayer as RViz markers, in odometry's frame. Their number is bounded, however long the run."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from crop_severity_ros.arrays import Floats
from crop_severity_ros.imaging.overlay import Colour, get_grade_colours
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.sprayer import Command, Sprayer
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE

_OPEN, _DUE, _CLOSED, _WHITE = (255, 200, 0), (66, 228, 240), (110, 110, 110), (255, 255, 255)
_WET = (150, 70, 120)
_MOST_CELLS_ACROSS, _MOST_TRAIL_LINES = 60, 300


def _marker(header: Header, name: str, kind: int, size: float, bgr: Colour, points: Floats, z: float) -> Marker:
    return Marker(
        header=header,
        ns=name,
        type=kind,
        action=Marker.ADD if len(points) else Marker.DELETE,
        scale=Vector3(x=size, y=size, z=size),
        color=ColorRGBA(r=bgr[2] / 255, g=bgr[1] / 255, b=bgr[0] / 255, a=1.0),
        points=[Point(x=x, y=y, z=z) for x, y in points.tolist()],
        lifetime=Duration(seconds=1).to_msg(),
    )


def _ground(header: Header, sprayer: Sprayer, pose: Pose) -> list[Marker]:
    """The graded leaves from behind the boom to the far edge of the cameras' view."""
    rig = sprayer.rig
    views = [camera.projection.outline for camera in sprayer.cameras.values() if camera.projection]
    corners = np.concatenate([*views, rig.boom.positions - (0.5, 0)])
    cell = max(float(np.ptp(corners, axis=0).max()) / _MOST_CELLS_ACROSS, 0.01)
    back, right = corners.min(axis=0).tolist()
    to_odom = pose.then(Pose(back, right, 0)).matrix @ np.diag([cell, cell, 1])
    levels = sprayer.ground.read(to_odom, *(np.ptp(corners, axis=0) // cell + 1).astype(int).tolist())
    markers = []
    for grade, colour in enumerate(get_grade_colours(len(sprayer.policy.responses))):
        # A line for each run of cells: a point for each cell would hold up the commands while it is built.
        ends = np.argwhere(np.diff(levels == FIRST_GRADE + grade, prepend=False, append=False))[:, ::-1] - (0.5, 0)
        lines = ends @ to_odom[:2, :2].T + to_odom[:2, 2]
        markers.append(_marker(header, f"grade {grade}", Marker.LINE_LIST, cell, colour, lines, 0.01))
    for name, camera in sprayer.cameras.items():
        if camera.projection:
            ring = pose.carry(np.vstack([camera.projection.outline, camera.projection.outline[0]]))
            markers.append(_marker(header, f"view {name}", Marker.LINE_STRIP, 0.01, _WHITE, ring, rig.canopy_height))
    return markers


def _trail(header: Header, sprayer: Sprayer) -> Marker:
    boom, spans = sprayer.rig.boom, sprayer.trail
    span, nozzle = (each[-_MOST_TRAIL_LINES:] for each in np.nonzero([each.litres for each in spans] or [(0.0,)]))
    x, y, yaw = np.reshape([each.poses for each in spans], (-1, 2, 3))[span].transpose(2, 0, 1)
    ends = (x + 1j * y + np.exp(1j * yaw) * (boom.x + 1j * boom.offsets[nozzle, None])).ravel()
    return _marker(header, "trail", Marker.LINE_LIST, boom.spacing, _WET, np.column_stack([ends.real, ends.imag]), 0.0)


def sprayer_markers(header: Header, sprayer: Sprayer, command: Command, pose: Pose, headline: str) -> MarkerArray:
    boom, height = sprayer.rig.boom, sprayer.rig.canopy_height + 0.2
    nozzles, is_open, due = pose.carry(boom.positions), command.duty > 0, command.due > 0
    markers = [_trail(header, sprayer), *_ground(header, sprayer, pose)]
    for name, colour, which in (
        ("open", _OPEN, is_open),
        ("due", _DUE, due & ~is_open),
        ("closed", _CLOSED, ~due & ~is_open),
    ):
        size = boom.spacing * 0.7
        markers.append(_marker(header, f"nozzles {name}", Marker.SPHERE_LIST, size, colour, nozzles[which], height))
    for action, colour in (("scout", _DUE), ("remove", (0, 60, 190))):
        plants = np.array([(plant.x, plant.y) for plant in sprayer.plants if plant.action == action])
        markers.append(_marker(header, action, Marker.SPHERE_LIST, 0.1, colour, plants, height))
    text = _marker(header, "status", Marker.TEXT_VIEW_FACING, 0.15, _WHITE, nozzles[:0], 0.0)
    x, y = nozzles.mean(axis=0).tolist()
    text.action, text.text, text.pose.position = (
        Marker.ADD,
        headline.replace("; ", "\n"),
        Point(x=x, y=y, z=height + 0.6),
    )
    return MarkerArray(markers=[*markers, text])
