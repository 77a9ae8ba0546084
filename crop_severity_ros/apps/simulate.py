"""crop-severity simulate"""

import json
import sys
import tempfile
from argparse import Namespace
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import trange

from crop_severity_ros.apps.printing import print_figures
from crop_severity_ros.errors import InputError
from crop_severity_ros.perception import Grader
from crop_severity_ros.simulation.deposit import CELL_SIZE, DepositStatistics, compute_metrics
from crop_severity_ros.simulation.field import PIXEL_SIZE, generate_field
from crop_severity_ros.simulation.machine import POLICY
from crop_severity_ros.simulation.plant_outcomes import PlantOutcome, count_outcomes
from crop_severity_ros.simulation.real_photos import load_leaflet_pools, load_soil_tiles
from crop_severity_ros.simulation.trial import BED, SPEED_RANGE, TRUTH_PIXEL_SIZE, Trial, run_trial
from crop_severity_ros.spraying.policy import load_policy

_METRIC_DESCRIPTIONS = {
    "diseased_sprayed": "plants with a leaf that the policy sprays, which were sprayed",
    "diseased_spared": "those that were missed",
    "healthy_spared": "plants with no lesion that stayed dry",
    "healthy_sprayed": "those that were sprayed",
    "slight_spared": "plants with lesions below the policy's threshold that stayed dry",
    "slight_sprayed": "those that were sprayed",
    "covered": "share of the leaf area due that got 80% of its dose",
    "spared": "share left dry of what an ideal boom leaves dry",
    "edge_error_m": "95th percentile of sprays' starts and ends against that ideal",
    "dose_error": "mean relative error on due leaves, against the ideal boom's dose",
    "leaf_dose_error": "the same against each leaf's own rate",
    "saved": "product saved against blanket spraying",
}
_PLOT_TITLES = {"ours": "Deposit", "fixed_delay": "Deposit of a fixed-delay on/off sprayer"}


def _plot_deposit(trial: Trial, max_rate_l_ha: float, path: Path) -> None:
    grid = trial.grid
    length, width = (CELL_SIZE * side for side in grid.due.shape)
    figure = Figure((18, 5.6), layout="constrained")
    axes = figure.subplots(3, sharex=True)
    extent = (0, length, -width / 2, width / 2)
    axes[0].imshow(grid.image.swapaxes(0, 1)[..., ::-1], extent=extent)
    axes[0].set_title("The ground under the boom, with the leaves that are due outlined", loc="left")
    for axis, (name, title) in zip(axes[1:], _PLOT_TITLES.items(), strict=True):
        deposit = np.ma.masked_equal(grid.compute_deposit(trial.flows[name]).T, 0)
        image = axis.imshow(
            deposit, extent=extent, cmap="Blues", vmin=0, vmax=1.5 * max_rate_l_ha, interpolation="nearest"
        )
        axis.set_title(title, loc="left")
    for axis in axes if grid.due.any() else []:
        axis.contour(grid.due.T > 0, [0.5], colors="#e69f00", linewidths=1, extent=extent, origin="upper")
    axes[-1].set_xlabel("Along the path (m)")
    figure.colorbar(image, ax=axes[1:], label="L/ha", pad=0.01)
    figure.savefig(path, dpi=100, metadata={"Software": None})


def _select_perception(options: Namespace) -> str:
    if options.perception == "truth" and options.model:
        raise InputError(f"--model {options.model} has no effect with --perception truth; omit one of them")
    return str(options.perception or ("model" if options.model or options.leaves else "truth"))


def run(options: Namespace) -> int:
    policy, perception = load_policy(POLICY), _select_perception(options)
    grader = Grader(policy.profile.name, options.model or "default") if perception == "model" else None
    pools = load_leaflet_pools(options.leaves) if options.leaves else None
    surfaces = [load_soil_tiles(options.soil)] if options.soil else []
    speed_range = (options.speed, options.speed) if options.speed else SPEED_RANGE
    pixel_size = PIXEL_SIZE if grader else TRUTH_PIXEL_SIZE
    plot_path = options.out / "simulation.png"
    record_directory = options.out / "simulation" / f"{datetime.now():%Y-%m-%d_%H-%M-%S.%f}"
    statistics: dict[str, list[DepositStatistics]] = defaultdict(list)
    outcomes: dict[str, list[PlantOutcome]] = defaultdict(list)
    for seed in trange(options.seed, options.seed + options.runs, unit="field", disable=None):
        with tempfile.TemporaryDirectory() as temporary_directory:
            trial = run_trial(
                seed,
                generate_field(seed, BED, pools, surfaces, pixel_size=pixel_size),
                policy,
                record_directory if seed == options.seed else Path(temporary_directory),
                speed_range,
                grader,
            )
        for name, flow in trial.flows.items():
            statistics[name].append(trial.grid.compute_statistics(flow))
            outcomes[name] += trial.plant_outcomes[name]
        if seed == options.seed:
            _plot_deposit(trial, policy.product.max_rate_l_ha, plot_path)
    columns = {
        name: {**count_outcomes(outcomes[name], policy), **compute_metrics(runs, statistics["blanket"])}
        for name, runs in statistics.items()
    }
    if options.json:
        print(json.dumps({"perception": perception, **columns.pop("ours"), **columns}, indent=1))
    else:
        print(f"Perception: model {grader.model.name}" if grader else "Perception: the ground truth")
        print_figures(columns, _METRIC_DESCRIPTIONS)
    print(f"The first field's plot is {plot_path} and its record {record_directory}", file=sys.stderr)
    return 0
