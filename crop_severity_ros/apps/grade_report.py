"""Graded photos as an HTML report."""

from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crop_severity_ros.apps.charts import draw_grades
from crop_severity_ros.apps.pages import photo_source, plot_source, write_page
from crop_severity_ros.apps.results import Results
from crop_severity_ros.apps.rows import Row, Settings
from crop_severity_ros.apps.summary import grade_columns, summarise
from crop_severity_ros.arrays import Bytes
from crop_severity_ros.grading.profile import Profile


def write_report(
    path: Path, results: Results, profile: Profile, settings: Settings, worst: Iterable[tuple[Row, Bytes, Bytes]]
) -> None:
    """`worst` has each photo's row, picture and overlay."""
    summary = summarise(results.images(), results.leaves(), profile)
    severities = [100 * row["severity"] for row in results.images() if row["severity"] is not None]
    figure = Figure((10, 3.4), layout="constrained")
    by_grade, by_severity = figure.subplots(1, 2)
    draw_grades(by_grade, profile, [summary[-1][name] for name in grade_columns(profile)])
    by_severity.hist(severities, np.linspace(0, max([1, *severities]), 26).tolist(), color="#0072b2")
    by_severity.set(xlabel="Severity (%)", ylabel="Photos")
    shown = [(row, photo_source(photo), photo_source(overlay)) for row, photo, overlay in worst]
    write_page(
        path,
        "grades.html",
        settings=settings,
        version=metadata.version("crop-severity-ros"),
        summary=summary,
        grades=grade_columns(profile),
        plot=plot_source(figure),
        worst=sorted(shown, key=lambda each: -each[0]["severity"]),
    )
