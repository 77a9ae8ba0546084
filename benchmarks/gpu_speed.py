"""Grader.grade on a GPU beside Ultralytics' untrained YOLO11n-seg there, in half precision."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
from machine import camera_frames, cpu_name
from timing import print_ratios, take_turns
from ultralytics import YOLO

from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.backends.factory import open_backend
from crop_severity_ros.perception.model_directory import open_model


def main() -> None:
    frames, grader, peer = camera_frames(), Grader(device="cuda"), YOLO("yolo11n-seg.yaml")
    runtime = open_backend(open_model("default"), "cuda", 0)
    work = {
        "Grader.grade": lambda frame: grader.grade(frame).leaves,
        "of that, first pass": lambda frame: runtime.run(frame, (384, 288)),
        "YOLO11n-seg predict": lambda frame: peer.predict(frame, device=0, half=True, verbose=False),
    }
    print(f"{grader.device} beside {cpu_name()}; {len(frames)} photos at 640x480")
    print_ratios(take_turns(work, frames))


if __name__ == "__main__":
    main()
