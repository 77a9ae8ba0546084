"""Subscriptions that need no QoS setting from the user."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from crop_severity_ros.nodes.running import ProductNode

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_LOOK_EVERY = 0.25
_NO_EVENTS = SubscriptionEventCallbacks(use_default_callbacks=False)
"""EventsExecutor can crash when a subscription with event handlers is destroyed (ros2/rclpy#1644)."""


class Input:
    """Follows its publishers' QoS as they come and go.

    Best effort would match every publisher, but loses most large pictures; BEST_AVAILABLE matches only once.
    With `latched`, a message that was published before the node started is taken too. With `raw`, it comes as bytes.
    """

    def __init__(
        self,
        node: ProductNode,
        kind: Any,
        topic: str,
        take: Callable[[Any], None],
        depth: int,
        latched: bool = False,
        raw: bool = False,
    ) -> None:
        self._node, self._kind, self._latched = node, kind, latched
        self._qos = (ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE)

        def subscribe() -> Any:
            qos = QoSProfile(depth=depth, reliability=self._qos[0], durability=self._qos[1])
            return node.create_subscription(kind, topic, take, qos, event_callbacks=_NO_EVENTS, raw=raw)

        self._subscribe, self._subscription = subscribe, subscribe()
        self.topic: str = self._subscription.topic_name
        self._publishers: list[Any] = []

    def follow(self) -> None:
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        offers = [each.qos_profile for each in self._publishers]
        reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in offers)
        kept = (
            self._latched and reliable and all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers)
        )
        wanted = (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if kept else DurabilityPolicy.VOLATILE,
        )
        if offers and wanted != self._qos:
            self._qos = wanted
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe()

    @property
    def source(self) -> str:
        """Who publishes the topic, in words."""
        if not self._publishers:
            return f"{self.topic} has no publisher"
        first = self._publishers[0]
        if not first.topic_type.endswith(f"/{self._kind.__name__}"):
            return f"{self.topic} carries {first.topic_type}, not {self._kind.__name__}"
        return f"{self.topic} has a publisher ({first.node_name})"


def follow_publishers(node: ProductNode, inputs: list[Input]) -> None:
    def follow() -> None:
        for each in inputs:
            each.follow()

    node.every(_LOOK_EVERY, follow)
