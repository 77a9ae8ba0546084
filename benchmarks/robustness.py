"""The effect of scale, occluding objects and soil splash on real `val` photos, and the share of photos rejected."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.perception import Grader
from crop_severity_ros.perception.photos import read_photo
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout
from crop_severity_ros.synthesis.distractors import SIDE, draw_cloth, draw_flower, draw_hand, draw_tag
from crop_severity_ros.synthesis.surface_effects import paint_soil_splash

A4_SHAPE_300_DPI = (3508, 2480, 3)
SPRAY_SEVERITY = 0.01
"""The leaf severity from which `general_water` sprays."""
DISTRACTORS = {
    "hand": (draw_hand, 0.7),
    "cloth": (draw_cloth, 0.5),
    "flower": (draw_flower, 0.3),
    "tag": (draw_tag, 0.3),
}
"""Each generator, with the object's size as a fraction of the photo's shorter side."""


def measure_page_difference(grader: Grader, paths: list[Path]) -> float:
    """Returns the mean absolute difference, in points, between each photo alone and on a page of its border colour."""
    random, differences = np.random.default_rng(0), []
    for photo in map(read_photo, paths):
        page = np.full(A4_SHAPE_300_DPI, np.median(np.concatenate([photo[0], photo[-1]]), axis=0), np.uint8)
        top, left = random.integers(np.subtract(page.shape[:2], photo.shape[:2]))
        page[top : top + photo.shape[0], left : left + photo.shape[1]] = photo
        differences.append(abs(grader.grade(page).severity - grader.grade(photo).severity))
    return 100 * float(np.mean(differences))


def is_sprayed(grader: Grader, bgr: Bytes) -> bool:
    return any(leaf.severity >= SPRAY_SEVERITY for leaf in grader.grade(bgr).leaves)


def add_distractor(random: np.random.Generator, photo: Bytes, draw: Callable[..., Cutout], size: float) -> Bytes:
    bgr, (x, y) = photo.copy(), random.uniform(0.35, 0.65, 2) * photo.shape[1::-1]
    scale = size * min(photo.shape[:2]) / SIDE
    paste_cutout(bgr, np.zeros_like(bgr), draw(random), (x, y), random.uniform(0, 360), scale, 0.3)
    return bgr


def add_soil_splash(random: np.random.Generator, photo: Bytes, grader: Grader) -> Bytes:
    bgr, leaf = photo.copy(), grader.grade(photo).mask > 0
    if leaf.any():
        paint_soil_splash(random, bgr, leaf, 0.7 * min(photo.shape[:2]))
    return bgr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the datasets")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    grader, random = Grader(model=options.model, device="cpu"), np.random.default_rng(0)

    def list_photos(pattern: str) -> list[Path]:
        return sorted(options.data.glob(pattern))

    all_paths = list_photos("*/val/images/**/*.jpg")
    healthy = [
        read_photo(path) for name in ("bean", "strawberry-lab") for path in list_photos(f"{name}/val/*/healthy/*.jpg")
    ]
    variants = {
        name: [add_distractor(random, photo, draw, size) for photo in healthy]
        for name, (draw, size) in DISTRACTORS.items()
    }
    variants |= {"soil_splash": [add_soil_splash(random, photo, grader) for photo in healthy], "unchanged": healthy}
    metrics = {
        "page_difference_points": measure_page_difference(grader, list_photos("reference-leaves/val/images/*/*.jpg")),
        "photo_count": len(all_paths),
        "rejected_count": sum(not grader.grade(read_photo(path)).status.is_usable for path in all_paths),
        "healthy_count": len(healthy),
        "sprayed_count": {name: sum(is_sprayed(grader, bgr) for bgr in images) for name, images in variants.items()},
    }
    print(json.dumps(metrics, indent=1))


if __name__ == "__main__":
    main()
