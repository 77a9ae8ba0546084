"""Times rivals side by side. They take turns, so that a change in the machine's speed falls on all of them."""

import statistics
import subprocess
import time
from pathlib import Path

ROUNDS, WARM_UP = 7, 5


def take_turns(work: dict, frames: list) -> dict:
    """For each name, the median seconds a frame in each round."""
    medians = {name: [] for name in work}
    for _ in range(ROUNDS):
        for name, run in work.items():
            times = []
            for frame in [*frames[:WARM_UP], *frames]:
                start = time.perf_counter()
                run(frame)
                times.append(time.perf_counter() - start)
            medians[name].append(statistics.median(times[WARM_UP:]))
    return medians


def peak_megabytes(pid: int) -> float:
    """0 for a process that has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1.024 / 1000 for line in lines if "VmHWM" in line), 0)


def timed_command(*command: object) -> tuple[float, float]:
    """Its seconds, and its megabytes at most."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = peak_megabytes(process.pid) or peak
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak


def print_ratios(seconds: dict) -> None:
    """Each against the first: the median of the rounds, and their range."""
    first = next(iter(seconds.values()))
    for name, times in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(times, first, strict=True)]
        spread = f"{statistics.median(ratios):5.2f} times the first ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"  {name:34} {1000 * statistics.median(times):7.2f} ms  {spread}")
