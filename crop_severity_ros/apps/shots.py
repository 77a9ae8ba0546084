"""The photos that the user gave, as pictures to grade."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from crop_severity_ros.apps.results import is_result_folder
from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.severity import Subject
from crop_severity_ros.imaging.decoding import decode_image, decode_reduced, read_file_bytes, read_gps_position
from crop_severity_ros.imaging.discovery import find_photos
from crop_severity_ros.imaging.overlay import OVERLAY_SIDE_RANGE
from crop_severity_ros.perception import FrameGrades, Grader


@dataclass(frozen=True)
class Shot:
    """A photo, or a frame of a recording. It is decoded only if asked for, which may raise InputError."""

    name: str
    hash: str
    picture: Callable[[], Bytes]
    time: float | None = None
    position: Callable[[], tuple[float, float] | None] = lambda: None
    reduced: Callable[[int], tuple[Bytes, tuple[int, int]]] | None = None

    def graded(self, grader: Grader, subject: Subject = "all") -> tuple[Bytes, FrameGrades]:
        """The picture that was graded, which may be reduced, and its grades."""
        bgr, size = self.reduced(grader.enough_side) if self.reduced else (self.picture(), None)
        return bgr, grader.grade(bgr, subject, size)

    def whole(self, bgr: Bytes, grades: FrameGrades) -> Bytes:
        """For what `graded` gave, the picture at its full size."""
        return bgr if bgr.shape[1] == grades.width else self.picture()

    def drawable(self, bgr: Bytes, grades: FrameGrades) -> Bytes:
        """For what `graded` gave, the picture as large as an overlay shows it."""
        too_small = max(bgr.shape) < min(OVERLAY_SIDE_RANGE[1], max(grades.width, grades.height))
        return self.reduced(OVERLAY_SIDE_RANGE[1])[0] if self.reduced and too_small else bgr


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def unreadable(name: str, cause: object) -> Shot:
    def refuse() -> Bytes:
        raise InputError(str(cause))

    return Shot(name, short_hash(b""), refuse)


def photo_shot(name: str, path: Path) -> Shot:
    try:
        content = read_file_bytes(path)
    except InputError as error:
        return unreadable(name, error)
    return Shot(
        name,
        short_hash(content),
        lambda: decode_image(content),
        None,
        lambda: read_gps_position(content),
        lambda side: decode_reduced(content, side),
    )


def graded_photo(path: Path, grader: Grader, subject: Subject) -> tuple[Bytes, FrameGrades]:
    """As `Shot.graded`, with the path in any error."""
    try:
        return photo_shot(path.name, path).graded(grader, subject)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_bag(path: Path) -> bool:
    if path.suffix.lower() in (".db3", ".mcap") and path.is_file():
        return True
    return (path / "metadata.yaml").is_file() and any(chain(path.glob("*.db3*"), path.glob("*.mcap*")))


def named_photos(given: list[Path]) -> dict[str, str]:
    """By the path below the folder given. If two would share a name, all are named from the folder above them all.

    The paths are strings, which take less memory than Paths.
    """
    found: dict[str, str] = {}
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: no such photo or folder")
        path = Path(os.path.normpath(path.absolute()))
        is_folder = path.is_dir() and not is_bag(path)
        depth = len(path.parts) - (not is_folder)
        for photo in find_photos(path, skip=is_result_folder) if is_folder else [path]:
            found.setdefault(str(photo), "/".join(photo.parts[depth:]))
    if not found:
        raise InputError(f"no photos in {', '.join(map(str, given))}")
    if len({name.casefold() for name in found.values()}) < len(found) and len(given) > 1:
        above = os.path.commonpath([Path(photo).parent for photo in found])
        return {Path(photo).relative_to(above).as_posix(): photo for photo in found}
    return {name: photo for photo, name in found.items()}
