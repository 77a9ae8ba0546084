"""Finds photo files in a directory tree."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from crop_severity_ros.errors import InputError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif", ".avif"}
_IGNORED_DIRECTORIES = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def _raise_input_error(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


def find_photos(directory: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Yields sorted paths. Excludes hidden entries, system directories and directories for which `skip` is true."""
    visited_directories = set()
    for parent, subdirectories, file_names in os.walk(directory, onerror=_raise_input_error, followlinks=True):
        if (real_path := os.path.realpath(parent)) in visited_directories:
            subdirectories.clear()
            continue
        visited_directories.add(real_path)
        subdirectories[:] = sorted(
            name
            for name in subdirectories
            if not name.startswith(".") and name not in _IGNORED_DIRECTORIES and not skip(Path(parent, name))
        )
        for name in sorted(file_names):
            if not name.startswith(".") and Path(name).suffix.lower() in PHOTO_SUFFIXES:
                yield Path(parent, name)
