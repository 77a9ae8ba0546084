"""crop-severity limits"""

from argparse import Namespace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crop_severity_ros.arrays import Floats
from crop_severity_ros.datasets.formats.scores import read_severities
from crop_severity_ros.errors import InputError
from crop_severity_ros.grading.proposal import Proposal, propose_limits


def _plot(severities: Floats, proposal: Proposal, path: Path) -> None:
    figure = Figure((8, 4.5), layout="constrained")
    axes, width, diseased = figure.subplots(), 100 * proposal.bin_width, 100 * severities[severities > 0]
    end = round(100 * proposal.severities[-1] / width) * width
    axes.hist(diseased, list(np.arange(0, end + width / 2, width)), color="#9ecae1", edgecolor="white")
    axes.plot(100 * proposal.severities, proposal.density * len(diseased) * proposal.bin_width, color="#08519c")
    for limit in 100 * np.array(proposal.limits):
        axes.axvline(limit, color="#d55e00", linestyle="--")
        axes.annotate(f" {limit:g}%", (limit, 0.95), xycoords=("data", "axes fraction"))
    axes.set(xlabel="Severity (%)", ylabel="Diseased leaves", xlim=(0, end))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)


def run(options: Namespace) -> int:
    if options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {options.plot}: the name must end in .png, .svg or .pdf")
    table = options.severities / "leaves.csv" if options.severities.is_dir() else options.severities
    severities = np.array(read_severities(table))
    proposal = propose_limits(severities, options.levels - 1)
    _plot(severities, proposal, options.plot)
    if len(proposal.limits) < options.levels - 1:
        print(f"# The density shows {len(proposal.limits) + 1} levels, not {options.levels}.")
    print(f"# For a profile. The plot is {options.plot}.\ngrades:")
    sizes = np.bincount(np.searchsorted([0, *proposal.limits], severities), minlength=len(proposal.limits) + 2)
    for level, (limit, size) in enumerate(zip([0.0, *proposal.limits, None], sizes, strict=True)):
        end = "" if limit is None else f", up_to_percent: {100 * limit:g}"
        print(f"  - {{name: {f'level {level}' if level else 'healthy'}{end}}}  # {size} leaves")
    return 0
