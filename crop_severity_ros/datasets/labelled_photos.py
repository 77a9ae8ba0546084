"""A user's directory of labelled photos."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.formats.labelme import read_labelme_labels
from crop_severity_ros.datasets.formats.masks import read_mask_labels
from crop_severity_ros.datasets.formats.yolo import read_yolo_labels
from crop_severity_ros.datasets.ground_truth import GroundTruth, ImageShape
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.documents import read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import read_file_bytes, read_photo
from crop_severity_ros.imaging.discovery import find_photos

_MAX_LISTED_PROBLEMS = 10


class _YoloData(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    names: list[str] | dict[int, str]


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    photo: Path
    labels: Path
    _read_labels: Callable[[Path, ImageShape], GroundTruth]

    def read(self) -> tuple[Bytes, GroundTruth]:
        bgr = read_photo(self.photo)
        try:
            return bgr, self._read_labels(self.labels, bgr.shape[:2])
        except InputError as error:
            raise InputError(f"{self.labels}: {str(error).removeprefix(f'{self.labels}: ')}") from None


def _read_yolo_names(data_directory: Path) -> dict[int, str]:
    for directory in (data_directory, data_directory / "labels", data_directory.resolve().parent):
        for name in ("data.yaml", "dataset.yaml"):
            if (directory / name).is_file():
                names = read_yaml(directory / name, _YoloData).names
                return names if isinstance(names, dict) else dict(enumerate(names))
        if (directory / "classes.txt").is_file():
            return dict(
                enumerate(read_file_bytes(directory / "classes.txt").decode("utf-8-sig", "replace").splitlines())
            )
    return {}


def raise_problems(data_directory: Path, problems: list[str]) -> None:
    """Raises one InputError that lists the `problems`, if there are any."""
    if problems:
        more = [f"and {len(problems) - _MAX_LISTED_PROBLEMS} more"] * (len(problems) > _MAX_LISTED_PROBLEMS)
        raise InputError("\n  ".join([f"{data_directory} cannot be used:", *problems[:_MAX_LISTED_PROBLEMS], *more]))


def find_image_directory(data_directory: Path) -> Path:
    if not data_directory.is_dir():
        raise InputError(f"{data_directory}: no such folder")
    if not (data_directory / "images").is_dir() and (parts := sorted(data_directory.glob("*/images"))):
        raise InputError(f"{data_directory} holds several sets; give one, such as {parts[0].parent}")
    return data_directory / "images" if (data_directory / "images").is_dir() else data_directory


def list_labelled_photos(data_directory: Path, label_mapping: LabelMapping | None = None) -> list[LabelledPhoto]:
    label_mapping, images = label_mapping or LabelMapping(), find_image_directory(data_directory)
    names = _read_yolo_names(data_directory) if (data_directory / "labels").is_dir() else {}
    photos, problems, label_owners = [], [], dict[Path, Path]()
    for photo in find_photos(images, skip=lambda directory: directory == data_directory / "masks"):
        relative_path = photo.relative_to(images)
        candidates: list[tuple[Path, Callable[[Path, ImageShape], GroundTruth]]] = [
            (data_directory / "masks" / f"{relative_path}.png", read_mask_labels),
            *(
                (data_directory / "masks" / relative_path.with_suffix(suffix), read_mask_labels)
                for suffix in (".png", ".PNG", ".tif", ".bmp")
            ),
            (photo.with_suffix(".json"), partial(read_labelme_labels, label_mapping=label_mapping)),
            (
                data_directory / "labels" / relative_path.with_suffix(".json"),
                partial(read_labelme_labels, label_mapping=label_mapping),
            ),
            (
                data_directory / "labels" / relative_path.with_suffix(".txt"),
                partial(read_yolo_labels, label_mapping=label_mapping, names=names),
            ),
        ]
        match = next((candidate for candidate in candidates if candidate[0].is_file()), None)
        if not match:
            problems.append(f"{relative_path}: no labels in masks/, in labels/ or in a .json beside it")
        elif label_owners.setdefault(match[0], photo) != photo:
            problems.append(f"{match[0]} could belong to {photo.name} or to {label_owners[match[0]].name}; rename one")
        else:
            photos.append(LabelledPhoto(relative_path.as_posix(), photo, *match))
    raise_problems(data_directory, problems or ["it holds no photos"] * (not photos))
    return photos


def read_labelled_photos(
    data_directory: Path, photos: list[LabelledPhoto]
) -> Iterator[tuple[LabelledPhoto, Bytes, GroundTruth]]:
    """Skips unreadable photos, and raises one InputError with every cause at the end."""
    problems = []
    for photo in photos:
        try:
            yield photo, *photo.read()
        except InputError as error:
            problems.append(str(error))
    raise_problems(data_directory, problems)
