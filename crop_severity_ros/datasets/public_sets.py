"""The public datasets behind `default`, and the conversion of each one's annotations to partial labels."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.datasets.colour_labels import (
    classify_foliage_colour,
    compute_local_contrast,
    fill_small_holes,
    find_mildew,
    find_spots,
)
from crop_severity_ros.datasets.formats.labelme import read_annotation
from crop_severity_ros.datasets.sample import (
    INSTANCE_CHANNEL,
    LEAF_CHANNEL,
    LESION_CHANNEL,
    MAX_INSTANCES,
    PROBABILITY_SCALE,
    UNKNOWN,
    Sample,
    create_unknown_labels,
    dilate_mask,
    erode_mask,
    open_mask,
)
from crop_severity_ros.errors import InputError

_MAX_PIXELS = 480 * 480
_MIN_BACKGROUND_RADIUS = 14
"""Regions of soil and skin are wider than this; most lesions are not."""


def _read_image(path: Path) -> Bytes:
    image = cv2.imread(str(path))
    if image is None:
        raise InputError(f"{path}: not a readable image")
    return image


def _read_mask(image_path: Path) -> Bytes:
    directory = next(parent for parent in image_path.parents if parent.name == "images")
    return _read_image(directory.with_name("masks") / image_path.relative_to(directory).with_suffix(".png"))


def _read_outlines(image_path: Path, bgr: Bytes) -> list[Bools]:
    return [shape.rasterize(*bgr.shape[:2]) for shape in read_annotation(image_path.with_suffix(".json")).shapes]


def _set_lesions(labels: Bytes, lesion: Bools, healthy: Bools) -> None:
    labels[healthy, LESION_CHANNEL] = 0
    labels[lesion, :INSTANCE_CHANNEL] = PROBABILITY_SCALE


def _label_coffee(path: Path, bgr: Bytes, labels: Bytes) -> None:
    mask = _read_mask(path)
    lesion = mask[..., 2] > 0
    leaf = lesion | (mask[..., 1] > 0)
    labels[:] = np.dstack([leaf * PROBABILITY_SCALE, lesion * PROBABILITY_SCALE, leaf])


def _label_field_lesions(path: Path, bgr: Bytes, labels: Bytes) -> None:
    lesion = _read_mask(path)[..., 0] > 0
    labels[..., LESION_CHANNEL] = lesion * PROBABILITY_SCALE
    green, not_green = classify_foliage_colour(bgr)
    labels[open_mask(not_green, _MIN_BACKGROUND_RADIUS) & ~dilate_mask(lesion, 20), LEAF_CHANNEL] = 0
    labels[lesion | green, LEAF_CHANNEL] = PROBABILITY_SCALE


def _label_strawberry_leaves(path: Path, bgr: Bytes, labels: Bytes) -> None:
    outlines = _read_outlines(path, bgr)
    outlined = np.any(outlines, axis=0)
    green, not_green = classify_foliage_colour(bgr)
    labels[green | outlined, LEAF_CHANNEL] = PROBABILITY_SCALE
    if path.name.startswith("angular"):  # These outline a region of a leaf, not a leaflet. The specks are dark.
        spots, healthy = find_spots(bgr, outlined)
        darkness = compute_local_contrast(bgr, 20)[0]
        specks = open_mask(darkness >= 0.2, 2)  # Narrower ones may be the shadows of veins.
        _set_lesions(labels, spots | specks & erode_mask(outlined, 4), healthy & ~dilate_mask(darkness > 0.08, 1))
        return
    labels[not_green & ~outlined, :INSTANCE_CHANNEL] = 0
    if path.name.startswith("powdery"):  # The sheen on the other leaflets is the hard negative for mildew.
        _set_lesions(labels, *find_mildew(bgr, outlined))
        labels[~outlined, LESION_CHANNEL] = 0
    else:
        labels[green & ~dilate_mask(outlined, 3), LESION_CHANNEL] = 0
        _set_lesions(labels, *find_spots(bgr, outlined))
    for instance_id, outline in enumerate(outlines, 1):
        labels[outline, INSTANCE_CHANNEL] = instance_id


def _label_strawberry_fruit(path: Path, bgr: Bytes, labels: Bytes) -> None:
    green, not_green = classify_foliage_colour(bgr)
    labels[..., LESION_CHANNEL] = 0
    labels[green, LEAF_CHANNEL] = PROBABILITY_SCALE
    labels[not_green, LEAF_CHANNEL] = 0
    for instance_id, outline in enumerate(_read_outlines(path, bgr), 1):
        labels[outline] = (0, 0, instance_id)


def _label_strawberry_lab(path: Path, bgr: Bytes, labels: Bytes) -> None:
    contours, _ = cv2.findContours(_read_mask(path)[..., 0].copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    canvas = np.zeros(bgr.shape[:2], np.uint8)
    leaf = np.greater(cv2.fillPoly(canvas, [max(contours, key=cv2.contourArea)], 1), 0)
    labels[:] = np.dstack([leaf * PROBABILITY_SCALE, np.zeros_like(leaf), leaf])
    if path.parent.name != "healthy":  # These masks omit lesions at the leaf margin.
        hull = dilate_mask(np.greater(cv2.fillPoly(canvas, [cv2.convexHull(np.concatenate(contours))], 1), 0), 6)
        labels[hull, LESION_CHANNEL] = UNKNOWN
        labels[hull & ~leaf, LEAF_CHANNEL] = UNKNOWN
        _set_lesions(labels, *find_spots(bgr, leaf))


def _label_by_class(path: Path, bgr: Bytes, labels: Bytes) -> None:
    green, not_green = classify_foliage_colour(bgr)
    labels[green, LEAF_CHANNEL] = PROBABILITY_SCALE
    if path.parent.name == "healthy":
        labels[open_mask(not_green, 3), LEAF_CHANNEL] = 0
        labels[..., LESION_CHANNEL] = 0


def _label_bean(path: Path, bgr: Bytes, labels: Bytes) -> None:
    _label_by_class(path, bgr, labels)
    if path.parent.name != "healthy":
        green, not_green = classify_foliage_colour(bgr)
        labels[open_mask(not_green, _MIN_BACKGROUND_RADIUS), :INSTANCE_CHANNEL] = 0
        spots, healthy = find_spots(bgr, fill_small_holes(green, 400))
        centre = np.zeros_like(spots)  # Only the central leaf is known to be diseased.
        centre[len(bgr) // 5 : -len(bgr) // 5, bgr.shape[1] // 5 : -bgr.shape[1] // 5] = True
        _set_lesions(labels, spots & centre, healthy)


def _label_vegetation(path: Path, bgr: Bytes, labels: Bytes) -> None:
    labels[..., LEAF_CHANNEL] = (_read_mask(path)[..., 0] > 0) * PROBABILITY_SCALE
    labels[..., LESION_CHANNEL] = 0


def _label_shrub_leaves(path: Path, bgr: Bytes, labels: Bytes) -> None:
    green, not_green = classify_foliage_colour(bgr)
    labels[not_green, :INSTANCE_CHANNEL] = 0
    outlines = sorted(_read_outlines(path, bgr), key=np.count_nonzero, reverse=True)[:MAX_INSTANCES]
    for instance_id, outline in enumerate(outlines, 1):
        labels[outline] = (PROBABILITY_SCALE, UNKNOWN, instance_id)
    labels[green, LESION_CHANNEL] = 0


@dataclass(frozen=True)
class PublicSet:
    write_labels: Callable[[Path, Bytes, Bytes], None]
    credit: str


_SECOND_HAND = "as reported second-hand"
_AFZAAL = f"Afzaal, Bhattarai, Pandeya and Lee, 2021; CC BY 4.0, {_SECOND_HAND}"
PUBLIC_SETS = {
    "coffee": PublicSet(_label_coffee, "BRACOL, by Esgario, Krohling and Ventura; CC BY 4.0"),
    "field-lesions": PublicSet(
        _label_field_lesions, f"Fakhre Alam, on PlantDoc photos by Singh et al.; CC0, {_SECOND_HAND}"
    ),
    "strawberry-leaves": PublicSet(_label_strawberry_leaves, _AFZAAL),
    "strawberry-fruit": PublicSet(_label_strawberry_fruit, _AFZAAL),
    "strawberry-lab": PublicSet(_label_strawberry_lab, "PlantVillage, by Hughes and Salathé; treated as CC BY-SA"),
    "bean": PublicSet(_label_bean, "iBean, by the Makerere AI Lab; MIT"),
    "soil-wheat": PublicSet(_label_vegetation, "EWS, by Zenkl et al., ETH Zürich; CC BY-SA 4.0"),
    "canopy": PublicSet(_label_vegetation, "VegAnn, by Arvalis and partners; CC BY 4.0"),
    "shrub-leaves": PublicSet(_label_shrub_leaves, "Roboflow user sumtateh; CC BY 4.0"),
    "plantdoc": PublicSet(_label_by_class, "PlantDoc, by Singh et al.; CC BY 4.0"),
    "coffee-field": PublicSet(_label_by_class, f"RoCoLe (Data in Brief, 2019); CC BY 4.0, {_SECOND_HAND}"),
}


def read_public_set(data_directory: Path, set_name: str, split: str = "train") -> list[Sample]:
    """Returns the samples of one set, each named `<set_name>/<path below images>`."""
    image_directory = data_directory / set_name / split / "images"

    def read_sample(path: Path) -> Sample:
        bgr = _read_image(path)
        labels = create_unknown_labels(bgr)
        PUBLIC_SETS[set_name].write_labels(path, bgr, labels)
        return Sample(f"{set_name}/{path.relative_to(image_directory).as_posix()}", bgr, labels).limit_area(_MAX_PIXELS)

    with ThreadPoolExecutor() as pool:
        samples = list(pool.map(read_sample, sorted(image_directory.rglob("*.jpg"))))
    if not samples:
        raise InputError(f"{image_directory}: no .jpg files; docs/model.md lists the sets and their layout")
    return samples


def hash_training_files(data_directory: Path, set_names: Iterable[str]) -> str:
    """Returns the SHA-256 of the names and contents of the sets' training files."""
    digest = hashlib.sha256()
    for path in sorted(path for name in set_names for path in (data_directory / name / "train").rglob("*.*")):
        digest.update(path.relative_to(data_directory).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()
