"""The whole graph for half an hour under abuse, then a camera that is far too fast and a frame that is too large.

The simulator is the first camera, and restarts every five minutes. The second restarts every 20 s at another size, and
spoils one frame in a hundred. Viewers of both come and go. A second argument gives other minutes.
"""

import itertools
import resource
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from camera import Camera, images_of, isolated, spin
from crop_severity_ros.msg import FrameSeverity, SprayCommand
from machine import camera_frames, cpu_name
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool
from timing import peak_megabytes
from visualization_msgs.msg import MarkerArray

from crop_severity_ros.nodes.processes import NodeProcess
from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.nodes.simulator import create_camera_info
from crop_severity_ros.nodes.transport import config_file
from crop_severity_ros.simulation.machine import RIG

SIZES = ((640, 480), (1280, 720), (320, 240), (800, 600), (480, 640))
SPELL, SPELLS_A_PERIOD = 20, 15
MEMORY_CAP = 1 << 30


def spell(frames: list, number: int, log: dict) -> None:
    """One life of the second camera."""
    size, info = SIZES[number % len(SIZES)], create_camera_info()
    bad = Image(width=size[0], height=size[1], encoding=("bgr8", "mono8", "nonsense")[number % 3], step=3 * size[0])
    with Camera([*itertools.islice(itertools.cycle(images_of(frames, size)), 99), bad], "second") as camera:
        node, info.width, info.height = camera.node, *size
        info.k[[2, 5]] = size[0] / 2, size[1] / 2
        lens = node.create_publisher(type(info), "camera_info", 1)
        node.create_timer(0.2, lambda: lens.publish(info))

        def first_camera(frame: FrameSeverity) -> None:
            log["first camera, ms"].append(1000 * (time.time() - seconds(frame.header.stamp)))

        node.create_subscription(FrameSeverity, "/camera/severity", first_camera, 10)
        node.create_subscription(SprayCommand, "/spray_command", lambda m: log["open"].append(any(m.duty)), 10)
        if number % 2:
            camera.watch("overlay", "mask", "/camera/overlay")
            node.create_subscription(MarkerArray, "/markers", lambda _: None, 1, raw=True)
        spin(camera.executor, 3)
        node.create_client(SetBool, "/dose/arm").call_async(SetBool.Request(data=True))
        log["second camera, ms"] += camera.measure(SPELL - 3.5)[0].tolist()


def long_run(frames: list, scratch: Path, minutes: float) -> None:
    second = {f"second.{key}": value for key, value in RIG.cameras["camera"].model_dump(exclude_none=True).items()}
    with ExitStack() as running:

        def start(label: str, name: str, *arguments: str, **parameters: object) -> tuple[str, NodeProcess]:
            return label, running.enter_context(NodeProcess(name, scratch / f"{label}.log", *arguments, **parameters))

        dose = {"records": str(scratch), "cameras": ["camera", "second"]} | second | {"second.y": 1.0}
        nodes = dict(
            [
                start("severity", "severity", "-r", "__ns:=/camera", threads=1),
                start("second severity", "severity", "-r", "__ns:=/second", threads=1),
                start("dose", "dose", "--params-file", str(config_file("simulation.yaml")), **dose),
                start("controller", "controller"),
            ]
        )
        for period in range(round(60 * minutes / SPELL / SPELLS_A_PERIOD)):
            log = defaultdict(list)
            with NodeProcess("simulator", scratch / "simulator.log", seed=period):
                for number in range(SPELLS_A_PERIOD):
                    spell(frames, number, log)
                    for label, node in nodes.items():
                        if node.process.poll() is not None:
                            sys.exit(f"{label} ended:\n{node.output}")
                        log[f"{label}, MB"].append(psutil.Process(node.process.pid).memory_info().rss / 1e6)
            opened = log.pop("open")
            medians = "; ".join(f"{name} {np.median(values):.1f}" for name, values in sorted(log.items()))
            print(f"period {period + 1}: {medians}; {len(opened)} commands, {sum(opened)} open", flush=True)
        print("at most: " + ", ".join(f"{name} {peak_megabytes(n.process.pid):.0f} MB" for name, n in nodes.items()))


def overload(frames: list, scratch: Path) -> None:
    with NodeProcess("severity", scratch / "overload.log", device="cpu") as node:
        pid, usual = node.process.pid, images_of(frames, SIZES[0])
        resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        with Camera(usual, rate=300) as camera:
            camera.warm_up()
            delays, sent = camera.measure(20)
        print(f"300 Hz: {len(delays)} of {sent} graded, {np.median(delays):.1f} ms late; {peak_megabytes(pid):.0f} MB")
        with Camera([*images_of(frames[:1], (7200, 5400)), *usual[:3]], rate=1) as camera:
            spin(camera.executor, 12)
        details = {detail for _, detail in camera.answers.values()}
        print(f"39 megapixels among usual frames, under a cap of 1 GiB: {details}; {peak_megabytes(pid):.0f} MB")


if __name__ == "__main__":
    print(f"{cpu_name()}; medians over each five minutes", flush=True)
    with isolated() as folder:
        long_run(camera_frames(), folder, float(sys.argv[2]) if sys.argv[2:] else 30)
        overload(camera_frames(), folder)
