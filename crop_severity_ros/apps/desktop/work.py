"""Everything slow, off the window's thread. Signals bring the results back to it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Signal

from crop_severity_ros.errors import InputError


class Worker(QObject):
    """One job at a time. A new job replaces the one before it, whose further results are dropped."""

    failed = Signal(str)
    _delivery = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self._pool = ThreadPoolExecutor(1)
        self._cancelled = threading.Event()
        self._delivery.connect(self._deliver)

    def start(self, job: Callable[["Job"], None]) -> None:
        self.cancel()
        self._cancelled = threading.Event()
        handle = Job(self._cancelled, self._delivery.emit)

        def report(done: Future[None]) -> None:
            if error := done.exception():
                expected = isinstance(error, InputError | OSError)
                handle.then(self.failed.emit, str(error) if expected else f"Unexpected {error!r}")

        self._pool.submit(lambda: None if handle.cancelled.is_set() else job(handle)).add_done_callback(report)

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown()

    def _deliver(self, cancelled: threading.Event, action: Callable[[], None]) -> None:
        if not cancelled.is_set():
            action()


class Job:
    def __init__(self, cancelled: threading.Event, send: Callable[..., object]) -> None:
        self.cancelled, self._send = cancelled, send

    def then(self, action: Callable[..., object], *arguments: Any) -> None:
        """Has the window's thread do this, unless the job has been cancelled by then."""
        self._send(self.cancelled, lambda: action(*arguments))
