"""From a camera's stamp to its grades received, beside a plain YOLO node, and with the pictures subscribed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from camera import Camera, images_of, isolated, spin
from machine import camera_frames, cpu_name
from timing import peak_megabytes

from crop_severity_ros.nodes.processes import NodeProcess

SECONDS = 20


@contextmanager
def plain_node() -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, Path(__file__).with_name("plain_node.py")], stdout=sys.stderr) as process:
        try:
            yield process
        finally:
            process.kill()


def report(name: str, camera: Camera, pid: int, first: np.ndarray | None = None) -> np.ndarray:
    camera.warm_up()
    process = psutil.Process(pid)
    process.cpu_percent()
    delays, sent = camera.measure(SECONDS)
    figures = np.percentile(delays, (50, 99))
    ratios = "" if first is None else " ({:.2f} and {:.2f} times the first)".format(*figures / first)
    print(
        f"  {name:26} median {figures[0]:.1f} ms, 99th percentile {figures[1]:.1f} ms{ratios}; "
        f"{sent - len(delays)} of {sent} dropped; {process.cpu_percent() / 100:.2f} cores, {peak_megabytes(pid):.0f} MB"
    )
    return figures


def main() -> None:
    frames = camera_frames()
    print(f"{cpu_name()}; {SECONDS} s each at 30 Hz, with the camera and the receiver on the same cores")
    with isolated() as scratch:
        for size in ((640, 480), (1920, 1080)):
            print("{}x{}".format(*size))
            images = images_of(frames, size)
            with NodeProcess("severity", scratch / "severity.log", device="cpu") as ours, Camera(images) as camera:
                first = report("severity node", camera, ours.process.pid)
                camera.watch("overlay", "mask")
                spin(camera.executor, 2)  # Connecting is not what is measured.
                camera.seen.clear()
                report("with overlay and mask", camera, ours.process.pid, first)
                print("   ", ", ".join(f"{topic} at {count / SECONDS:.0f} Hz" for topic, count in camera.seen.items()))
            with plain_node() as plain, Camera(images) as camera:
                report("plain YOLO11n-seg node", camera, plain.pid, first)


if __name__ == "__main__":
    main()
