"""Runs the dose node's spraying code, and the baselines, through a simulated field."""

import heapq
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.perception import FrameGrades, Grader
from crop_severity_ros.simulation.baselines import compute_blanket_duties, compute_fixed_delay_duties
from crop_severity_ros.simulation.deposit import RUN_OUT, DepositGrid, Nozzles
from crop_severity_ros.simulation.field import PLANT_SPACING, Bed, Field
from crop_severity_ros.simulation.machine import CAMERA, LENS, RIG
from crop_severity_ros.simulation.plant_outcomes import PlantOutcome, list_plants_between, score_plants
from crop_severity_ros.simulation.valves import simulate_valves
from crop_severity_ros.simulation.vehicle import TIME_STEP, Motion, simulate_motion, simulate_odometry
from crop_severity_ros.spraying.camera_feed import Sighting
from crop_severity_ros.spraying.policy import Policy
from crop_severity_ros.spraying.pose import Pose, Velocity
from crop_severity_ros.spraying.sprayer import Sprayer

BED = Bed(length=52 * PLANT_SPACING, amplitude=0.4, planting_error=0.018)
SPEED_RANGE = (0.5, 2.0)
TRUTH_PIXEL_SIZE = 0.001
"""The resolution of a field that is sufficient where no image is graded, m."""
_RUN_UP = 1.5
"""The ground nearer than this to the start was never all in view, and is not scored, m."""
_LATENCY_RANGE = (0.03, 0.15)
_ODOMETRY_PERIOD_STEPS, _ODOMETRY_LATENCY_STEPS = 20, 5


@dataclass(frozen=True, eq=False)
class Trial:
    """The dictionaries have the keys `ours`, `fixed_delay` and `blanket`."""

    grid: DepositGrid
    flows: dict[str, Floats]
    """Each valve's fraction of full flow at every step."""
    plant_outcomes: dict[str, list[PlantOutcome]]


def grade_ground_truth(field: Field, pose: Floats, policy: Policy) -> FrameGrades:
    """Returns the grades that a perfect model would give the camera's frame at `pose`."""
    scale = CAMERA.pixel_size / TRUTH_PIXEL_SIZE
    width, height = round(CAMERA.width * scale), round(CAMERA.height * scale)
    truth = replace(CAMERA, pixel_size=TRUTH_PIXEL_SIZE, width=width, height=height).render_ground_truth(field, pose)
    truth = replace(truth, width=CAMERA.width, height=CAMERA.height)
    return grade_segmentation(truth, policy.profile, ModelName("truth", ""))


def _grade_frames(
    random: np.random.Generator, field: Field, motion: Motion, steps: list[int], policy: Policy, grader: Grader | None
) -> list[tuple[int, Sighting]]:
    """Returns the frames taken at `steps`, with the step at which each arrives. They may arrive out of order."""
    frames = []
    for step in steps:
        pose = motion.pose[step]
        grades = grader.grade(CAMERA.render_image(field, pose)) if grader else grade_ground_truth(field, pose, policy)
        arrival_step = step + round(random.uniform(*_LATENCY_RANGE) / TIME_STEP)
        frames.append((arrival_step, Sighting.of(grades, step * TIME_STEP)))
    return sorted(frames, key=lambda frame: frame[0])


def _run_sprayer(frames: list[tuple[int, Sighting]], odometry: Motion, policy: Policy, job_directory: Path) -> Floats:
    """Returns the commanded duty cycles as steps x nozzles."""
    step_count, period = len(odometry.speed), round(1 / RIG.command_rate / TIME_STEP)
    duty = np.zeros((step_count, RIG.boom.nozzles))
    readings = ((step + _ODOMETRY_LATENCY_STEPS, step) for step in range(0, step_count, _ODOMETRY_PERIOD_STEPS))
    ticks = ((step, None) for step in range(0, step_count, period))
    events: list[tuple[int, Sighting | int | None]] = list(
        heapq.merge(frames, readings, ticks, key=lambda event: event[0])
    )
    with Sprayer(RIG, policy, job_directory) as sprayer:
        sprayer.cameras["camera"].set_lens(LENS)
        sprayer.arm(0)
        for step, event in events:
            now = step * TIME_STEP
            if isinstance(event, Sighting):
                sprayer.add_frame(now, "camera", event)
            elif event is None:
                duty[step : step + period] = sprayer.tick(now).duty
            else:
                velocity = Velocity(odometry.speed[event], 0, odometry.yaw_rate[event])
                sprayer.add_odometry(now, event * TIME_STEP, Pose(*odometry.pose[event].tolist()), velocity)
    return duty


def run_trial(
    seed: int,
    field: Field,
    policy: Policy,
    job_directory: Path,
    speed_range: tuple[float, float] = SPEED_RANGE,
    grader: Grader | None = None,
    frame_rate: float = 15,
    drop_probability: float = 0.05,
) -> Trial:
    """Without `grader`, perception is the ground truth. The record is written to `job_directory`."""
    random, boom = np.random.default_rng([seed, 1]), RIG.boom
    motion = simulate_motion(random, field.bed, field.bed.length + _RUN_UP, speed_range)
    odometry = simulate_odometry(random, motion)
    frame_steps = np.arange(0, len(motion.speed) - 1, 1 / frame_rate / TIME_STEP).round().astype(int)
    frame_steps = frame_steps[random.random(len(frame_steps)) >= drop_probability]
    frames = _grade_frames(random, field, motion, frame_steps.tolist(), policy, grader)
    duties = {
        "ours": _run_sprayer(frames, odometry, policy, job_directory),
        "fixed_delay": compute_fixed_delay_duties(frames, motion, policy, frame_rate, sum(_LATENCY_RANGE) / 2),
        "blanket": compute_blanket_duties(motion, policy),
    }
    flows = {name: simulate_valves(duty, boom.open_delay, boom.close_delay) for name, duty in duties.items()}
    rates_by_grade = np.array([response.rate_l_ha for response in policy.responses])
    rates_by_leaf = rates_by_grade[policy.profile.get_grades(field.leaf_severities)]
    rates_by_leaf[0] = 0
    nozzles = Nozzles(boom.nozzles, boom.spacing, boom.footprint_length, boom.flow_l_min, boom.min_duty)
    boom_x = motion.pose[:, 0]
    plants = list_plants_between(field.plants, field.bed.length, _RUN_UP, boom_x[-1] - RUN_OUT)
    return Trial(
        DepositGrid(field, motion, nozzles, rates_by_leaf, policy.margin, _RUN_UP),
        flows,
        {name: score_plants(plants, boom_x, flow > 0, boom.offsets) for name, flow in flows.items()},
    )
