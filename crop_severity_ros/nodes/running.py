"""Starts a node, and ends it so that its last messages get out."""

import ctypes
import platform
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

import rclpy
from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from crop_severity_ros.errors import InputError
from crop_severity_ros.nodes.transport import use_profile

try:  # The standard executor rebuilds its wait set for every message, which costs more than our own work.
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:  # Humble
    from rclpy.executors import SingleThreadedExecutor as Executor


def seconds(stamp: Any) -> float:
    """Of a Time or a Duration message."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def stamp_at(time: float) -> Time:
    return Time(sec=int(time), nanosec=int(time % 1 * 1e9))


class ProductNode(Node):
    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def every(self, period: float, action: Callable[[], None]) -> None:
        """By real time, which goes on when simulated time pauses or jumps back."""
        self.create_timer(period, action, clock=self._steady)

    def finish(self) -> None:
        """The node's last act, while it can still publish."""


def executor_for(node: Node) -> Any:
    executor = Executor()
    executor.add_node(node)
    return executor


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _reuse_large_buffers() -> None:
    """glibc would give each frame's memory back to the system. Getting it anew takes longer than copying the frame."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, libc = -1, -3, ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 64 << 20)
        libc.mallopt(mmap_threshold, 16 << 20)


def run(make: Callable[[], ProductNode], pictures: bool) -> None:
    # rclpy's own handlers would shut the context down before a last command could close the valves.
    stop = stop_on_signals()
    use_profile(pictures)
    if pictures:
        _reuse_large_buffers()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make()
        executor = executor_for(node)
        try:
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.finish()
            node.destroy_node()
    except InputError as error:
        sys.exit(f"error: {error}")
    finally:
        rclpy.try_shutdown()
