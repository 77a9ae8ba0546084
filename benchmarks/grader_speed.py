"""Grader.grade beside Ultralytics' YOLO11n-seg, as installed and as its OpenVINO int8 export.

The peer is built from its YAML and is untrained, so it makes no masks, which favours it.
"""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import contextlib
import os
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from machine import camera_frames, cpu_name
from timing import print_ratios, take_turns

from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.backends.factory import open_backend
from crop_severity_ros.perception.model_directory import open_model
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout
from crop_severity_ros.synthesis.leaves import draw_leaf
from crop_severity_ros.synthesis.textures import draw_soil


def peers(frames: list, scratch: Path) -> dict:
    os.environ["YOLO_CONFIG_DIR"] = str(scratch)
    os.chdir(scratch)
    import torch
    from ultralytics import YOLO

    # The export calls these by names that torch 2.16 no longer has.
    torch.jit.trace, torch.jit.freeze = torch.jit._trace.trace, torch.jit._freeze.freeze
    (scratch / "images").mkdir()
    for index, frame in enumerate(frames[:8]):
        cv2.imwrite(f"images/{index}.jpg", frame)
    Path("data.yaml").write_text(f"path: {scratch}\ntrain: images\nval: images\nnc: 80\n")
    installed = YOLO("yolo11n-seg.yaml")
    folder = YOLO("yolo11n-seg.yaml").export(format="openvino", int8=True, data="data.yaml", imgsz=(480, 640))
    exported = YOLO(folder, task="segment")
    return {
        "YOLO11n-seg predict": lambda frame: installed.predict(frame, device="cpu", verbose=False),
        "its OpenVINO int8 export": lambda frame: exported.predict(frame, imgsz=(480, 640), verbose=False),
    }


def crowd(columns: int, rows: int, lesions: int) -> np.ndarray:
    """Drawn leaves on soil at 640 x 480, each with this many spots."""
    random = np.random.default_rng(0)
    scene = draw_soil(random, 480, 640, (70, 92, 118))
    for row, column in np.ndindex(rows, columns):
        bgr, leaf = draw_leaf(random, 200)
        for spot in range(lesions):
            centre = (40 + 30 * (spot // 2), len(bgr) // 2 + (-20, 20)[spot % 2])
            cv2.circle(bgr, centre, 8, (25, 50, 110), cv2.FILLED, cv2.LINE_AA)
        centre = ((column + 0.5) * 640 / columns, (row + 0.5) * 480 / rows)
        paste_cutout(scene, np.zeros_like(scene), Cutout(bgr, leaf, bgr), centre, 0, 3.1 / columns, 0.3)
    return scene


def crowding(grader: Grader) -> None:
    work = {}
    for scene in (crowd(1, 1, 10), crowd(6, 8, 10)):
        leaves = grader.grade(scene).leaves
        name = f"found: {len(leaves)} leaves, {sum(leaf.lesion_count for leaf in leaves)} lesions"
        work[name] = lambda _, scene=scene: grader.grade(scene).leaves
    print("One drawn leaf with 10 lesions, and 48 such leaves")
    print_ratios(take_turns(work, range(40)))


def main() -> None:
    frames, grader = camera_frames(), Grader(device="cpu")
    runtime = open_backend(open_model("default"), "cpu", 0, [(384, 288)])
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        work = {
            "Grader.grade": lambda frame: grader.grade(frame).leaves,
            "of that, first pass": lambda frame: runtime.run(frame, (384, 288)),
            **peers(frames, Path(scratch)),
        }
        seconds = take_turns(work, frames)
    print(f"{cpu_name()}; {len(frames)} photos at 640x480")
    print_ratios(seconds)
    crowding(grader)


if __name__ == "__main__":
    main()
