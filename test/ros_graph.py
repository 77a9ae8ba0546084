import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from crop_severity_ros.nodes.processes import NodeProcess


class Graph:
    """The test's own node, and the product's nodes as processes."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.node, self._executor = rclpy.create_node("test"), SingleThreadedExecutor()
        stack.callback(self.node.destroy_node)
        self._executor.add_node(self.node)
        self.reports = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)

    def _on_report(self, array):
        for status in array.status:
            self.reports[status.name] = {"message": status.message} | {pair.key: pair.value for pair in status.values}

    def start(self, name, *arguments, **parameters):
        log = self.folder / f"{name}-{time.monotonic_ns()}.log"
        return self.stack.enter_context(NodeProcess(name, log, *arguments, **parameters))

    def listen(self, kind, topic, qos=100):
        """A list that fills as the graph spins."""
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._executor.spin_once(timeout_sec=0.01)

    def until(self, condition, seconds=60):
        end = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < end, f"waited {seconds} s; the nodes say {self.reports}"
            self._executor.spin_once(timeout_sec=0.01)
        return value

    def reported(self, name, words):
        self.reports.pop(name, None)
        return self.until(
            lambda: name in self.reports and words in self.reports[name]["message"] and self.reports[name]
        )

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()
