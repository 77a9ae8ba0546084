"""A CSV of the severities that people gave to photos."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from statistics import fmean
from unicodedata import normalize

from crop_severity_ros.datasets.labelled_photos import find_image_directory, raise_problems
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.decoding import read_file_bytes
from crop_severity_ros.imaging.discovery import find_photos

_PHOTO_COLUMNS = {"image", "photo", "file", "filename"}
_SEVERITY_COLUMNS = {"severity": 1, "severity%": 100, "severitypercent": 100}
_NO_SCORE = {"", "na", "n/a", "nan", "-", "null", "#n/a"}


def _read_table(path: Path) -> tuple[list[tuple[int, str, str]], int]:
    """Returns the line number, photo and severity of each data row, and the severity's full scale."""
    try:
        lines = read_file_bytes(path).decode("utf-8-sig").splitlines(keepends=True)
        for delimiter in ",;\t":
            rows = enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1)
            for _, row in rows:
                titles = [re.sub(r"[^a-z%]", "", cell.lower()) for cell in row]
                photo, severity = (
                    [n for n, t in enumerate(titles) if t in known] for known in (_PHOTO_COLUMNS, _SEVERITY_COLUMNS)
                )
                if len(photo) == len(severity) == 1:
                    body = list(rows)
                    if overlong_lines := [number for number, cells in body if any(cells[len(row) :])]:
                        raise InputError(
                            f"line {overlong_lines[0]} has more cells than the header; is a decimal comma unquoted?"
                        )
                    cells = [(number, [*cells, *[""] * len(row)]) for number, cells in body]
                    table = [
                        (number, row_cells[photo[0]].strip(), row_cells[severity[0]].strip())
                        for number, row_cells in cells
                    ]
                    return table, _SEVERITY_COLUMNS[titles[severity[0]]]
        raise InputError("needs one column `image` and one `severity` (0 to 1) or `severity_percent`")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _parse_scores(path: Path, problems: list[str]) -> Iterator[tuple[int, str, float]]:
    rows, full_scale = _read_table(path)
    for number, name, text in rows:
        if text.lower() in _NO_SCORE:
            continue
        value = re.fullmatch(r"\+?(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(%?)", text)
        severity = float(value[1].replace(",", ".")) / (100 if value[2] else full_scale) if value else -1
        if 0 <= severity <= 1:
            yield number, name, severity
        else:
            hint = "; for percentages, call the column severity_percent" * (full_scale == 1)
            problems.append(f"line {number}: '{text}' is not a severity from 0 to {full_scale}{hint}")


def _normalize_name(name: str) -> str:
    return normalize("NFC", PureWindowsPath(name.removeprefix("'")).as_posix()).casefold()


def read_scores(path: Path, data_directory: Path) -> dict[Path, float]:
    """Each photo's severity from 0 to 1; the mean where several rows score it."""
    images, by_name = find_image_directory(data_directory), defaultdict(set)
    for photo in find_photos(images):
        relative_path = photo.relative_to(images)
        for name in (relative_path, relative_path.with_suffix(""), photo.name, photo.stem):
            by_name[_normalize_name(str(name))].add(photo)
    scores, problems = defaultdict(list), list[str]()
    for number, name, severity in _parse_scores(path, problems):
        matches = by_name.get(_normalize_name(name), set())
        if len(matches) != 1:
            problems.append(f"line {number}: '{name}' names {len(matches)} photos in {images}")
        else:
            scores[next(iter(matches))].append(severity)
    raise_problems(path, problems or ["it holds no scores"] * (not scores))
    return {photo: fmean(values) for photo, values in scores.items()}


def read_severities(path: Path) -> list[float]:
    """Every row's severity from 0 to 1."""
    problems: list[str] = []
    severities = [severity for _, _, severity in _parse_scores(path, problems)]
    raise_problems(path, problems)
    return severities
