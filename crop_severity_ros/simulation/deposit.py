"""Where the spray landed, against where it was due. It shares no geometry with `spraying`.

Everything is on a 5 mm grid that follows the boom's true path: rows along the path, columns across it from the left.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.simulation.field import Field
from crop_severity_ros.simulation.vehicle import TIME_STEP, Motion

CELL_SIZE = 0.005
RUN_OUT = 0.3
"""The last part of the path, which is not scored, m."""
_SIDE_CELL_COUNT = 40
"""Cells kept on each side of the boom, since leaves there make its outer nozzles due."""
_MAX_EDGE_ERROR = 0.25


@dataclass(frozen=True)
class Nozzles:
    """A boom centred on the vehicle's origin, whose nozzles wet adjacent lanes."""

    count: int
    spacing: float
    footprint_length: float
    flow_l_min: float
    min_duty: float


@dataclass(frozen=True, eq=False)
class DepositStatistics:
    """Sums and samples, so that runs can be pooled. Areas are in cells."""

    due_area: float
    covered_area: float
    ideal_dry_area: float
    spared_area: float
    litres: float
    edge_errors: Floats
    dose_errors: Floats
    leaf_dose_errors: Floats


def _compute_edge_errors(ideal: Bools, actual: Bools) -> Floats:
    """Returns the distance from each edge of either to the nearest of the other, so missing and extra sprays count."""
    errors = []
    for sign in (1, -1):
        for lanes in zip(ideal.T, actual.T, strict=True):
            edges = [np.flatnonzero(np.diff(lane.astype(np.int8)) == sign) * CELL_SIZE for lane in lanes]
            distances = np.abs(np.subtract.outer(*edges))
            errors += [distances.min(axis=axis, initial=_MAX_EDGE_ERROR) for axis in (1, 0)]
    return np.concatenate(errors)


class DepositGrid:
    """The ground that the boom passed over after its first `run_up` metres. `rates` is the L/ha due by leaf id."""

    def __init__(
        self, field: Field, motion: Motion, nozzles: Nozzles, rates: Floats, margin: float, run_up: float
    ) -> None:
        self._nozzles = nozzles
        self._cells_per_lane = round(nozzles.spacing / CELL_SIZE)
        self._travelled = np.cumsum(motion.speed) * TIME_STEP
        self._row_distances = np.arange(0, self._travelled[-1], CELL_SIZE)
        self._scored_rows = slice(round(run_up / CELL_SIZE), -round(RUN_OUT / CELL_SIZE))
        x, y, yaw, speed, yaw_rate = (
            np.interp(self._row_distances, self._travelled, samples)[:, None]
            for samples in (*motion.pose.T, motion.speed, motion.yaw_rate)
        )
        half_width = self._cells_per_lane * nozzles.count / 2 + _SIDE_CELL_COUNT
        offset = (half_width - 0.5 - np.arange(2 * half_width)) * CELL_SIZE
        boom_columns = slice(_SIDE_CELL_COUNT, -_SIDE_CELL_COUNT)
        self._relative_area = (1 - yaw_rate / speed * offset)[:, boom_columns]
        self._speed = speed * self._relative_area
        columns, rows = np.rint(field.convert_to_pixels(x - offset * np.sin(yaw), y + offset * np.cos(yaw))).astype(int)
        pixels = (rows % len(field.labels), columns.clip(0, field.labels.shape[1] - 1))
        self.image: Bytes = field.bgr[pixels][self._scored_rows, boom_columns]
        due = rates.astype(np.float32)[field.labels[pixels] >> 1]
        self.due: Floats = due[self._scored_rows, boom_columns]

        kernel_shape = [2 * round(radius / CELL_SIZE) + 1 for radius in (margin + nozzles.footprint_length / 2, margin)]
        dilated = cv2.dilate(due, np.ones(kernel_shape, np.uint8))[:, boom_columns]
        self._ideal_rates = dilated.reshape(len(dilated), nozzles.count, self._cells_per_lane).max(axis=2)

    def _apply_footprint(self, lanes: Floats) -> Floats:
        """Converts what each nozzle applied under its centre to what its footprint leaves on each cell."""
        length = 2 * round(self._nozzles.footprint_length / 2 / CELL_SIZE) + 1
        blurred = cv2.blur(lanes.astype(np.float64), (1, length))
        return np.repeat(np.where(blurred > 1e-6, blurred, 0), self._cells_per_lane, axis=1)

    def _compute_litres(self, flow: Floats) -> Floats:
        total = np.cumsum(flow, axis=0) * TIME_STEP * self._nozzles.flow_l_min / 60
        borders = np.append(self._row_distances, self._row_distances[-1] + CELL_SIZE) - CELL_SIZE / 2
        return np.column_stack([np.diff(np.interp(borders, self._travelled, lane)) for lane in total.T])

    def compute_deposit(self, flow: Floats) -> Floats:
        """Returns L/ha on each cell, from each valve's fraction of full flow at every step."""
        lane_rates = self._compute_litres(flow) / (CELL_SIZE * self._nozzles.spacing) * 1e4
        deposit: Floats = (self._apply_footprint(lane_rates) / self._relative_area)[self._scored_rows]
        return deposit

    def compute_statistics(self, flow: Floats) -> DepositStatistics:
        nozzles, rows = self._nozzles, self._scored_rows
        litres, deposit = self._compute_litres(flow)[rows], self.compute_deposit(flow)
        ideal, area = self._apply_footprint(self._ideal_rates)[rows], self._relative_area[rows]
        is_due, is_ideal_dry = self.due > 0, ideal == 0

        def compute_dose_errors(expected: Floats) -> Floats:
            duty = expected * self._speed[rows] * nozzles.spacing * 0.006 / nozzles.flow_l_min
            is_counted = is_due & (duty >= nozzles.min_duty) & (duty <= 1)
            errors: Floats = np.abs(deposit[is_counted] / expected[is_counted] - 1)
            return errors

        return DepositStatistics(
            due_area=area[is_due].sum(),
            covered_area=area[is_due & (deposit >= 0.8 * self.due)].sum(),
            ideal_dry_area=area[is_ideal_dry].sum(),
            spared_area=area[is_ideal_dry & (deposit == 0)].sum(),
            litres=litres.sum(),
            edge_errors=_compute_edge_errors(self._ideal_rates[rows] > 0, litres > 0),
            dose_errors=compute_dose_errors(ideal),
            leaf_dose_errors=compute_dose_errors(self.due),
        )


def compute_metrics(runs: list[DepositStatistics], blanket_runs: list[DepositStatistics]) -> dict[str, float | None]:
    """Pools `runs`. A metric is None where there was nothing to measure."""

    def divide(numerator: float, denominator: float) -> float | None:
        return round(float(numerator / denominator), 4) if denominator else None

    def compute_mean(samples: list[Floats]) -> float | None:
        return divide(sum(values.sum() for values in samples), sum(values.size for values in samples))

    edge_errors = np.concatenate([run.edge_errors for run in runs])
    blanket_litres = sum(run.litres for run in blanket_runs)
    return {
        "covered": divide(sum(run.covered_area for run in runs), sum(run.due_area for run in runs)),
        "spared": divide(sum(run.spared_area for run in runs), sum(run.ideal_dry_area for run in runs)),
        "edge_error_m": round(float(np.percentile(edge_errors, 95)), 4) if edge_errors.size else None,
        "dose_error": compute_mean([run.dose_errors for run in runs]),
        "leaf_dose_error": compute_mean([run.leaf_dose_errors for run in runs]),
        "saved": divide(blanket_litres - sum(run.litres for run in runs), blanket_litres),
    }
