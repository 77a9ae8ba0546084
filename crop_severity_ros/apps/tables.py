"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode("utf-8", "backslashreplace").decode()


def plain_text(cell: str) -> str:
    """Undoes `as_text`."""
    return cell.removeprefix("'") if cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell


def as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


class Table:
    """Starts the file afresh, or adds to it."""

    def __init__(self, path: Path, columns: Collection[str], append: bool = False) -> None:
        self.file: TextIO = path.open("a" if append else "w", newline="", encoding="utf-8")
        self.rows = csv.DictWriter(self.file, columns)
        if not append:
            self.rows.writeheader()

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def add(self, row: dict[str, object]) -> None:
        self.rows.writerow({column: as_text(cell) for column, cell in row.items()})
