"""The folder that `grade` writes. A second run adds to it, and never overwrites or mixes results."""

import csv
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from crop_severity_ros.apps.rows import IMAGE_COLUMNS, LEAF_COLUMNS, Columns, Row, Settings
from crop_severity_ros.apps.tables import Table, plain_text, printable
from crop_severity_ros.documents import read_json
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.grades import Status

MARKER, WORKBOOK, REPORT = "grading.json", "results.xlsx", "report.html"
PICTURE_FOLDERS = ("masks", "leaves", "overlays", "labelme")
_WRITTEN = ("images.csv", "leaves.csv", WORKBOOK, REPORT, *PICTURE_FOLDERS)


def is_result_folder(folder: Path) -> bool:
    return folder.name in PICTURE_FOLDERS and (folder.parent / MARKER).is_file()


def _finished_rows(path: Path, columns: Columns) -> Iterator[dict[str, str]]:
    """A row that a kill cut short is left out."""
    if not path.exists() or not path.stat().st_size:
        return
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows, last = csv.DictReader(file), tuple(columns)[-1]
        if tuple(rows.fieldnames or ()) != tuple(columns):
            raise InputError(f"{path} has been edited, so nothing can be added to it; give another --out")
        yield from (row for row in rows if len(row.get(last) or "") >= 12 and None not in row)


class Results:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        self._made_with = settings.made_with
        if (folder / MARKER).exists():
            earlier = read_json(folder / MARKER, Settings, 1 << 16)
            if changed := [f"{name} {value}" for name, value in earlier if getattr(settings, name) != value]:
                raise InputError(f"{folder} holds results made with {', '.join(changed)}; give another --out")
        elif taken := [name for name in _WRITTEN if (folder / name).exists()]:
            raise InputError(f"{folder} already has {taken[0]}, which grade did not write; give another --out")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / MARKER).write_text(settings.model_dump_json(indent=1), encoding="utf-8")
        self._done = {
            plain_text(row["image"]): (row["photo_hash"], Status[row["status"].upper().replace(" ", "_")])
            for row in _finished_rows(folder / "images.csv", IMAGE_COLUMNS)
            if row["status"] in {status.words for status in Status}
        }

    def earlier(self, name: str) -> tuple[str, Status] | None:
        """The hash and status of the photo that an earlier run graded under this name."""
        found = self._done.get(printable(name))
        return found if found and found[1] != Status.UNREADABLE else None

    def open(self, is_given: Callable[[str], bool]) -> "Results":
        """Drops unfinished rows, and those of unreadable photos that are given again for another try."""
        self._done = {name: found for name, found in self._done.items() if self.earlier(name) or not is_given(name)}
        tables = []
        for file, columns in (("images.csv", IMAGE_COLUMNS), ("leaves.csv", LEAF_COLUMNS)):
            with Table(partial := self.folder / f".{file}", columns) as table:
                table.rows.writerows(
                    row for row in _finished_rows(self.folder / file, columns) if plain_text(row["image"]) in self._done
                )
            partial.replace(self.folder / file)
            tables.append(Table(self.folder / file, columns, append=True))
        self._images, self._leaves = tables
        return self

    def close(self) -> None:
        self._leaves.file.close()
        self._images.file.close()

    def add(self, image: Row, leaves: Iterable[Row] = ()) -> None:
        for leaf in leaves:
            self._leaves.add(leaf | self._made_with)
        # A photo's own row goes last, so that its presence means that everything else is there.
        self._leaves.file.flush()
        self._images.add(image | self._made_with)
        self._images.file.flush()

    def _rows(self, file: str, columns: Columns) -> Iterator[Row]:
        for row in _finished_rows(self.folder / file, columns):
            try:
                yield {name: kind(plain_text(row[name])) if row[name] else None for name, kind in columns.items()}
            except ValueError as error:
                raise InputError(f"{self.folder / file} has been edited: {error}") from None

    def images(self) -> Iterator[Row]:
        return self._rows("images.csv", IMAGE_COLUMNS)

    def leaves(self) -> Iterator[Row]:
        return self._rows("leaves.csv", LEAF_COLUMNS)
