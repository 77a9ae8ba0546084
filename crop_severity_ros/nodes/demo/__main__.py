"""Drives the simulated sprayer along a bed, prints what it sprayed and writes out/demo.gif."""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from crop_severity_ros.nodes.demo.animation import write_animation
from crop_severity_ros.nodes.demo.report import DemoReporter
from crop_severity_ros.nodes.demo.session import Session
from crop_severity_ros.nodes.processes import NodeProcess
from crop_severity_ros.nodes.transport import config_file, isolate
from crop_severity_ros.simulation.machine import POLICY
from crop_severity_ros.spraying.policy import load_policy

_CAMERA_TIMEOUT = 1.0
"""Twice the default, so that a computer that grades only three frames a second still sprays, s."""


def _print_progress(session: Session, reporter: DemoReporter, duration: float) -> None:
    is_terminal, deadline = sys.stdout.isatty(), time.monotonic() + duration
    while (remaining := deadline - time.monotonic()) > 0:
        session.spin(min(0.1 if is_terminal else 2, remaining))
        print(reporter.format_progress(), end="\r" if is_terminal else "\n", flush=True)
    print("\n" * is_terminal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    plants = parser.add_mutually_exclusive_group()
    plants.add_argument("--images", default="", help="a directory of photos to place along the bed")
    plants.add_argument("--leaves", default="", help="a directory of labelled photos whose leaves make the plants")
    parser.add_argument("--soil", default="", help="a directory of photos of bare ground")
    parser.add_argument("--seconds", type=float, default=18)
    parser.add_argument("--out", type=Path, default=Path("out"))
    options = parser.parse_args()
    log_directory, animation_path = options.out / "demo", options.out / "demo.gif"
    log_directory.mkdir(parents=True, exist_ok=True)
    isolate()
    os.environ["ROS_LOG_DIR"] = str(log_directory / "ros")
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    print("Starting the simulator, severity, dose and controller nodes", flush=True)
    job = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    with ExitStack() as stack:
        stack.callback(rclpy.try_shutdown)

        def start_node(name: str, *arguments: str, **parameters: object) -> NodeProcess:
            return stack.enter_context(NodeProcess(name, log_directory / f"{name}.log", *arguments, **parameters))

        config = str(config_file("simulation.yaml"))
        processes = [
            start_node("simulator", images=options.images, leaves=options.leaves, soil=options.soil),
            start_node("controller"),
            start_node("severity", "-r", "__ns:=/camera"),
            start_node(
                "dose",
                "--params-file",
                config,
                "-p",
                f"camera.timeout:={_CAMERA_TIMEOUT}",
                records=str(log_directory),
                job=job,
            ),
        ]
        reporter = DemoReporter(load_policy(POLICY))
        session = Session(reporter, processes)
        session.arm_sprayer(lambda: reporter.has_feedback)
        _print_progress(session, reporter, options.seconds)
    if failures := reporter.list_failures():
        session.exit_with_failure(*failures)
    print(reporter.format_summary(), flush=True)
    write_animation(reporter, animation_path)
    print(f"Record   {log_directory / job}\nGIF      {animation_path}")


if __name__ == "__main__":
    main()
