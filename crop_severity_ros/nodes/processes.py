"""Runs a node as a child process, for the demo, the tests and the benchmarks."""

import json
import subprocess
import sys
from pathlib import Path


class NodeProcess:
    """Its output goes to `log`. Leaving the context ends it."""

    def __init__(self, name: str, log: Path, *ros_arguments: str, **parameters: object) -> None:
        self.name, self.log = name, log
        values = [
            part
            for key, value in parameters.items()
            for part in ("-p", f"{key}:={json.dumps(value, ensure_ascii=False)}")
        ]
        command = [sys.executable, "-m", f"crop_severity_ros.nodes.{name}", "--ros-args", *ros_arguments, *values]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT)

    def __enter__(self) -> "NodeProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")
