"""Results as an Excel workbook."""

from collections.abc import Callable, Iterable
from importlib import metadata
from itertools import chain, count, islice
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from crop_severity_ros.apps.rows import IMAGE_COLUMNS, LEAF_COLUMNS, Columns, Row, Settings
from crop_severity_ros.apps.summary import summarise, summary_columns
from crop_severity_ros.apps.tables import printable
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.profile import Profile

ROWS_A_SHEET = 1_048_575
_FORMATS = dict.fromkeys(("severity", "mean_severity", "incidence"), "0.00%") | {
    "disease_index": "0.0",
    "time": "0.000",
    "latitude": "0.0000000",
    "longitude": "0.0000000",
}
_NOTES = {
    "severity": "lesion pixels over leaf pixels, lesions included; empty where there was nothing to grade",
    "incidence": "the share of leaves above grade 0",
    "mean_severity": "the mean over leaves",
    "disease_index": "McKinney's: the sum of the leaves' grades, over leaves times the highest grade, times 100",
}


def _write_sheets(book: Workbook, title: str, columns: Columns, rows: Iterable[Row]) -> None:
    """What is past Excel's limit goes on in a further sheet."""
    rest, ahead = iter(rows), list[Row]()
    for number in count(1):
        sheet = book.add_worksheet(title if number == 1 else f"{title} {number}")
        sheet.freeze_panes(1, 1)
        for index, name in enumerate(columns):
            width = 36 if index == 0 or name in ("advice", "value") else max(len(name) + 4, 12)
            sheet.set_column(index, index, width, book.add_format({"num_format": _FORMATS.get(name, "General")}))
            sheet.write_string(0, index, name, book.add_format({"bold": True}))
        line = 0
        for line, row in enumerate(islice(chain(ahead, rest), ROWS_A_SHEET), 1):
            for index, cell in enumerate(map(row.get, columns)):
                if isinstance(cell, str):
                    sheet.write_string(line, index, printable(cell))
                elif cell is not None:
                    sheet.write_number(line, index, cell)
        sheet.autofilter(0, 0, line, len(columns) - 1)
        if not (ahead := list(islice(rest, 1))):
            return


def write_workbook(
    path: Path,
    images: Callable[[], Iterable[Row]],
    leaves: Callable[[], Iterable[Row]],
    profile: Profile,
    settings: Settings,
) -> None:
    about = {"version": metadata.version("crop-severity-ros"), **settings.made_with, "subject": settings.subject}
    partial = path.with_name(f".{path.name}.partial")
    try:
        with Workbook(partial, {"constant_memory": True}) as book:
            _write_sheets(book, "Summary", summary_columns(profile), summarise(images(), leaves(), profile))
            for title, columns, rows in (("Photos", IMAGE_COLUMNS, images), ("Leaves", LEAF_COLUMNS, leaves)):
                shown = {name: kind for name, kind in columns.items() if name not in settings.made_with}
                _write_sheets(book, title, shown, rows())
            facts = [{"name": name, "value": value} for name, value in (about | _NOTES).items()]
            _write_sheets(book, "About", {"name": str, "value": str}, facts)
        partial.replace(path)
    except (FileCreateError, OSError) as error:
        raise InputError(f"{path} cannot be written; is it open in another program? {error}") from None
