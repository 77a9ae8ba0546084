"""A worker thread with a queue of one item."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")
_JOIN_TIMEOUT_S = 2.0


class LatestItemWorker(Generic[Item]):
    """A new item replaces the pending one, so latency cannot accumulate. `on_error` gets exceptions from `process`."""

    def __init__(self, process: Callable[[Item], None], on_error: Callable[[Item, Exception], None]) -> None:
        self.dropped_count = 0
        self._process, self._on_error = process, on_error
        self._pending_item: Item | None = None
        self._start_time: float | None = None
        self._is_closed = False
        self._condition = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, item: Item) -> None:
        if not self._thread.is_alive():
            raise RuntimeError("the worker thread has terminated; its traceback is above")
        with self._condition:
            self.dropped_count += self._pending_item is not None
            self._pending_item = item
            self._condition.notify()

    def get_busy_duration(self) -> float:
        """Returns the seconds spent on the current item, or 0 if the worker is idle."""
        start_time = self._start_time
        return 0.0 if start_time is None else time.monotonic() - start_time

    def close(self) -> None:
        """Returns even if `process` hangs."""
        with self._condition:
            self._is_closed = True
            self._condition.notify()
        self._thread.join(_JOIN_TIMEOUT_S)

    def _run(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._is_closed or self._pending_item is not None)
                item, self._pending_item = self._pending_item, None
            if self._is_closed or item is None:
                return
            self._start_time = time.monotonic()
            try:
                self._process(item)
            except Exception as error:
                self._on_error(item, error)
            self._start_time = None
