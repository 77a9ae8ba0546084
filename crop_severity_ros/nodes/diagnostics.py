"""A node's line on /diagnostics."""

import re
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from crop_severity_ros.nodes.running import ProductNode

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_REPEAT_AFTER = 10
"""A lasting problem is logged again after this many reports."""


class Diagnostics:
    def __init__(self, node: ProductNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged, self._repeats = "", 0

    def report(self, level: bytes, message: str, values: Mapping[str, object]) -> None:
        name = self._node.get_fully_qualified_name()
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        report = DiagnosticArray(status=[DiagnosticStatus(level=level, name=name, message=message, values=pairs)])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

        gist = "" if level == OK else re.sub(r"\d+", "", message)
        self._repeats = (self._repeats + 1) * (gist == self._logged)
        if gist and self._repeats % _REPEAT_AFTER == 0:
            self._node.get_logger().warning(message)
        elif gist != self._logged:
            self._node.get_logger().info(message)
        self._logged = gist
