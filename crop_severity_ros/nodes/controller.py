"""An example valve controller, which drives the simulator's valves. For a real boom, replace `_set_valves`."""

import time

from std_msgs.msg import Float32, Float32MultiArray

from crop_severity_ros.msg import SprayCommand, SprayFeedback
from crop_severity_ros.nodes.running import ProductNode, run, seconds

_ANSWER_EVERY, _SENSOR_TIMEOUT = 0.05, 0.3


class ControllerNode(ProductNode):
    def __init__(self) -> None:
        super().__init__("controller")
        self._valves = self.create_publisher(Float32MultiArray, "valves", 1)
        self._feedback = self.create_publisher(SprayFeedback, "spray_feedback", 10)
        self._duty: list[float] = []
        self._flow = 0.0
        self._expires = self._answered_at = self._flow_at = 0.0
        self.create_subscription(SprayCommand, "spray_command", self._on_command, 1)
        self.create_subscription(Float32, "flow", self._on_flow, 1)
        self.every(0.01, self._watch)

    def _set_valves(self, duty: list[float]) -> None:
        self._duty = duty
        self._valves.publish(Float32MultiArray(data=duty))

    def _on_command(self, command: SprayCommand) -> None:
        now = time.monotonic()  # The controller's own clock: the sender's may differ, or have stopped.
        self._expires = now + seconds(command.valid_for)
        duty = [each if 0 <= each <= 1 else 0.0 for each in command.duty]
        if duty != self._duty or now - self._answered_at >= _ANSWER_EVERY:
            self._set_valves(duty)
            self._answered_at = now
            known = now - self._flow_at < _SENSOR_TIMEOUT
            self._feedback.publish(SprayFeedback(sequence=command.sequence, flow_known=known, flow=self._flow))

    def _on_flow(self, flow: Float32) -> None:
        self._flow, self._flow_at = flow.data, time.monotonic()

    def _watch(self) -> None:
        if time.monotonic() > self._expires and any(self._duty):
            self.finish()
            self.get_logger().warning("the last command has expired: valves closed")

    def finish(self) -> None:
        self._set_valves([0.0] * len(self._duty))


if __name__ == "__main__":
    run(ControllerNode, pictures=False)
