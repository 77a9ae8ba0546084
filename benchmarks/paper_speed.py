"""Each paper's pipeline beside Ultralytics' predict on the same weights, and how often their grades agree.

Give the folder of photo sets, then model folders.
The time of predict ends at its masks, before any grading, which favours it.
"""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import math
import sys

import cv2
import numpy as np
from machine import camera_frames, cpu_name
from timing import print_ratios, take_turns
from ultralytics import YOLO

from crop_severity_ros.grading.profile import load_profile
from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.networks.serialization import load_weights
from crop_severity_ros.networks.yolo import assemble
from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.input_size import fit_long_side
from crop_severity_ros.perception.model_directory import WEIGHTS_FILE, open_model
from crop_severity_ros.perception.postprocess.instances import Instance
from crop_severity_ros.perception.segmenters.yolo import combine_instances

METHODS = {"carafe-se": ("strawberry-leaves", "strawberry_angular_leaf_spot"), "dedb": ("coffee", "aloe_anthracnose")}


def instances_in(result, side: int) -> tuple:
    """Ultralytics' result, as find_instances would give it."""
    picture = cv2.resize(result.orig_img, fit_long_side(*result.orig_shape[::-1], side))
    if result.masks is None:
        return picture, []
    masks = result.masks.data.numpy() > 0
    top, left = (np.array(masks.shape[1:]) - picture.shape[:2]) // 2
    masks = masks[:, top : top + len(picture), left : left + picture.shape[1]]
    boxes = result.boxes.data.numpy()
    return picture, [
        Instance(int(box[5]), box[4], box[:4], np.s_[0:, 0:], mask) for box, mask in zip(boxes, masks, strict=True)
    ]


def compare(model: str) -> None:
    folder = open_model(model)
    photo_set, profile_name = METHODS[folder.card.pipeline]
    frames, profile = camera_frames(below=photo_set), load_profile(profile_name)
    card, side, peer = folder.card, math.isqrt(folder.card.input_pixels), YOLO("yolo11n-seg.yaml")
    peer.model = load_weights(assemble(card.architecture, card.classes), folder.path / WEIGHTS_FILE)
    graders = {device: Grader(model=model, profile=profile_name, device=device) for device in ("cpu", "cpu-float")}

    def predict(frame):
        return peer.predict(frame, imgsz=side, device="cpu", verbose=False)[0]

    print(f"{model}, on {len(frames)} {photo_set} photos at 640x480")
    work = {"Grader.grade": lambda frame: graders["cpu"].grade(frame).leaves, "Ultralytics' predict": predict}
    print_ratios(take_turns(work, frames))
    found = [combine_instances(*instances_in(predict(each), side), card.classes, profile.hsv, each) for each in frames]
    theirs = [grade_segmentation(each, profile, folder.name) for each in found]
    for device, grader in graders.items():
        pairs = list(zip(map(grader.grade, frames), theirs, strict=True))
        apart = 100 * np.nanmean([abs(one.severity - other.severity) for one, other in pairs])
        same = sum(one.grade == other.grade for one, other in pairs)
        print(f"  device {device}: the same grade on {same} photos; severity {apart:.2f} points apart on average")


if __name__ == "__main__":
    print(cpu_name())
    for model in sys.argv[2:]:
        compare(model)
