"""The figures of the papers' tables, on the `val` photos, and the time of a frame.

Give the folder of photo sets, then models of one method: the paper's, and its `--stock` baseline.
"""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import sys
from pathlib import Path

from machine import camera_frames, cpu_name
from timing import print_ratios, take_turns

from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.model_directory import open_model
from crop_severity_ros.training.detection_metrics import compute_detection_metrics
from crop_severity_ros.training.paper_recipe import SETS, read_public_photos


def main() -> None:
    models, method = sys.argv[2:], open_model(sys.argv[2]).card.pipeline
    photos = read_public_photos(Path(sys.argv[1]), method, "val")
    print(f"{cpu_name()}; {len(photos)} photos")
    for model in models:
        print(model, compute_detection_metrics(model, photos))
    work = {model: Grader(model=model, device="cpu").grade for model in models}
    print_ratios(take_turns(work, camera_frames(below=SETS[method][0])))


if __name__ == "__main__":
    main()
