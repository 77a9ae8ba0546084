"""Work that runs a little ahead of whoever takes its results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
_THREADS = 2
"""One decodes and encodes while the other has the network."""


def results_of(jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """In order, with only a few in memory. `Executor.map` can do this from Python 3.14, which ROS does not have yet."""
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for job in jobs:
            started.append(pool.submit(job))
            if len(started) > _THREADS:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
