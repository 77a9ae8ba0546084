"""Spins a monitor beside the node processes, and arms the sprayer."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from std_srvs.srv import SetBool

from crop_severity_ros.nodes.demo.monitor import PipelineMonitor
from crop_severity_ros.nodes.processes import NodeProcess
from crop_severity_ros.nodes.running import executor_for, stop_on_signals

_STARTUP_TIMEOUT, _SERVICE_TIMEOUT = 90, 5
_WARM_UP_FRAME_COUNT = 15
_WARM_UP_SECONDS = 2.0
"""Of graded frames before arming, so that the ground between camera and boom is in the map."""


class Session:
    def __init__(self, monitor: PipelineMonitor, processes: Sequence[NodeProcess]) -> None:
        self._monitor, self._processes, self._stop = monitor, processes, stop_on_signals()
        self.executor = executor_for(monitor)

    def exit_with_failure(self, *reasons: str) -> NoReturn:
        reports = [f"{name} says: {message}" for name, message in self._monitor.diagnostics.items()]
        log_directory = self._processes[0].log.parent
        sys.exit("\n  ".join(["\nThe run FAILED:", *reasons, *reports, f"The nodes' logs are in {log_directory}"]))

    def spin(self, timeout: float, is_done: Callable[[], object] = lambda: False) -> None:
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline and not is_done():
            self.executor.spin_once(timeout_sec=0.05)
            if self._stop.is_set():
                sys.exit("\nStopped.")
            for node in self._processes:
                if node.process.poll() is not None:
                    self.exit_with_failure(f"the {node.name} node exited:", *node.output.splitlines()[-12:])

    def arm_sprayer(self, is_ready: Callable[[], object] = lambda: True) -> None:
        """Waits for graded frames, commands and `is_ready`, arms the sprayer, and resets the monitor."""
        monitor = self._monitor
        client = monitor.create_client(SetBool, "dose/arm")
        self.spin(
            _STARTUP_TIMEOUT,
            lambda: (
                len(monitor.frames) > _WARM_UP_FRAME_COUNT
                and monitor.commands
                and monitor.bed_length
                and is_ready()
                and client.service_is_ready()
            ),
        )
        self.spin(_WARM_UP_SECONDS)
        response = client.call_async(SetBool.Request(data=True))
        self.spin(_SERVICE_TIMEOUT, response.done)
        if not response.done():
            self.exit_with_failure(f"the dose node did not answer within {_SERVICE_TIMEOUT} s")
        if not response.result().success:
            self.exit_with_failure(response.result().message)
        monitor.reset()
