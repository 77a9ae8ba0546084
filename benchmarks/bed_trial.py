"""Plants sprayed and spared by the severity and dose nodes, over DDS at 1.5 m/s, on a bed of real strawberry leaflets.

DATA is the directory of photo sets. The simulated camera runs in this process, on the same cores as the nodes.
"""

import argparse
import json
import statistics
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
from camera import isolated
from crop_severity_ros.msg import FrameSeverity
from machine import cpu_name
from sensor_msgs.msg import CameraInfo

from crop_severity_ros.nodes.demo.monitor import RUN_UP, PipelineMonitor
from crop_severity_ros.nodes.demo.session import Session
from crop_severity_ros.nodes.grade_messages import severity_message
from crop_severity_ros.nodes.processes import NodeProcess
from crop_severity_ros.nodes.running import seconds
from crop_severity_ros.nodes.settings import SimulatorSettings
from crop_severity_ros.nodes.simulator import SimulatorNode
from crop_severity_ros.nodes.transport import config_file
from crop_severity_ros.simulation.field import PLANT_SPACING, Bed, Field, generate_field
from crop_severity_ros.simulation.machine import POLICY
from crop_severity_ros.simulation.trial import grade_ground_truth
from crop_severity_ros.spraying.policy import load_policy
from crop_severity_ros.synthesis.beds import HEALTHY, LeafletPools, convert_to_mulch, extract_leaflet

SPEED = 1.5
BED = Bed(80 * PLANT_SPACING)
DISEASE_FRACTIONS = {"leaf_spot": 0.25, "leaf_scorch": 0.125, "powdery_mildew": 0.125}
GOALS = (
    ("healthy plants dry", (HEALTHY,), False, 0.97),
    ("leaf spot or scorch sprayed", ("leaf_spot", "leaf_scorch"), True, 0.95),
    ("powdery mildew sprayed", ("powdery_mildew",), True, 0.60),
)
"""The description, the conditions of the plants, whether they should be sprayed, and the fraction required."""
MIN_FRAME_RATE = 12


def compute_solidity(contour: np.ndarray) -> float:
    return cv2.contourArea(contour) / cv2.contourArea(cv2.convexHull(contour))


def load_strawberry_leaflets(data_directory: Path, split: str) -> LeafletPools:
    """Returns the whole, convex leaflets. No set outlines their lesions, so a diseased one is labelled all lesion."""
    pools = {condition: [] for condition in (HEALTHY, *DISEASE_FRACTIONS)}

    def add_leaflet(condition: str, bgr: np.ndarray, contour: np.ndarray, erosion: int) -> None:
        filled = cv2.fillPoly(np.zeros(bgr.shape[:2], np.uint8), [contour], 1)
        mask = cv2.erode(filled, np.ones((erosion, erosion))) > 0
        # The photos show leaflets upright, and cutouts point to the right.
        planes = [np.rot90(plane, -1) for plane in (bgr, mask, mask & (condition != HEALTHY))]
        pools[condition].append(extract_leaflet(*map(np.ascontiguousarray, planes), align_long_side=False))

    lab_directory = data_directory / "strawberry-lab" / split
    for path in sorted((lab_directory / "images").glob("*/*.jpg")):
        mask = cv2.imread(str(lab_directory / "masks" / path.parent.name / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
        contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
        if compute_solidity(contour) > 0.9:
            add_leaflet(path.parent.name, cv2.imread(str(path)), contour, erosion=5)
    for condition in ("leaf_spot", "powdery_mildew"):
        for path in sorted((data_directory / "strawberry-leaves" / split / "images").glob(f"{condition}*.json")):
            bgr = cv2.imread(str(path.with_suffix(".jpg")))
            for shape in json.loads(path.read_text())["shapes"]:
                contour = np.array(shape["points"], np.int32)
                is_whole = contour.min() > 3 and contour.max() < min(bgr.shape[:2]) - 4
                if is_whole and cv2.contourArea(contour) > 15_000 and compute_solidity(contour) > 0.88:
                    add_leaflet(condition, bgr, contour, erosion=1)
    if missing := [condition for condition, pool in pools.items() if not pool]:
        raise SystemExit(f"{data_directory}: split '{split}' has no leaflets of {', '.join(missing)}")
    return pools


def generate_strawberry_field(data_directory: Path, split: str, seed: int) -> Field:
    """Two thirds of the ground is the three barest soil photos, and one third is mulch."""
    pools, soil_directory = load_strawberry_leaflets(data_directory, split), data_directory / "soil-wheat" / split
    mask_paths = sorted((soil_directory / "masks").glob("*.png"), key=lambda path: cv2.imread(str(path)).mean())
    soils = [cv2.imread(str(soil_directory / "images" / f"{path.stem}.jpg")) for path in mask_paths[:3]]
    return generate_field(seed, BED, pools, [soils, soils, list(map(convert_to_mulch, soils))], DISEASE_FRACTIONS)


def publish_ground_truth_grades(simulator: SimulatorNode, field: Field) -> None:
    """Replaces the severity node."""
    publisher, policy = simulator.create_publisher(FrameSeverity, "camera/severity", 5), load_policy(POLICY)

    def on_camera_info(info: CameraInfo) -> None:
        pose = np.array([simulator.compute_x(seconds(info.header.stamp)), 0, 0])
        publisher.publish(severity_message(info.header, grade_ground_truth(field, pose, policy), 0))

    simulator.create_subscription(CameraInfo, "camera/camera_info", on_camera_info, 1)


def print_results(monitor: PipelineMonitor, plant_count: int) -> None:
    outcomes = monitor.score_passed_plants()[:plant_count]
    for description, conditions, should_spray, goal in GOALS:
        results = [is_sprayed == should_spray for plant, is_sprayed in outcomes if plant.condition in conditions]
        print(f"{description:29}{statistics.mean(results):6.1%}  {sum(results)} of {len(results)}; goal {goal:.0%}")
    latency_ms = 1000 * statistics.median(frame.latency for frame in monitor.frames)
    rate = monitor.graded_frame_rate
    print(f"{'frames graded a second':29}{rate:5.1f}   {latency_ms:.0f} ms after exposure; goal {MIN_FRAME_RATE}")
    print(f"{'nozzle states':29}{monitor.format_nozzle_states()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--split", default="val")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="default")
    parser.add_argument("--perception", choices=("model", "truth"), default="model", help="truth tests spraying alone")
    parser.add_argument("--frame-rate", type=float, default=SimulatorSettings().frame_rate, help="of the camera, Hz")
    options = parser.parse_args()
    field = generate_strawberry_field(options.data, options.split, options.seed)
    print(f"{cpu_name()}; {len(field.plants)} plants from {options.split}, seed {options.seed}", flush=True)
    with isolated() as directory, ExitStack() as stack:

        def start_node(name: str, *arguments: str, **parameters: object) -> NodeProcess:
            return stack.enter_context(NodeProcess(name, directory / f"{name}.log", *arguments, **parameters))

        simulator = SimulatorNode(field, SimulatorSettings(speed=SPEED, frame_rate=options.frame_rate))
        processes = [start_node("dose", "--params-file", str(config_file("simulation.yaml")), records=str(directory))]
        if options.perception == "truth":
            publish_ground_truth_grades(simulator, field)
        else:
            processes.append(start_node("severity", "-r", "__ns:=/camera", model=options.model))
        monitor = PipelineMonitor()
        session = Session(monitor, processes)
        session.executor.add_node(simulator)
        session.arm_sprayer()
        session.spin((BED.length + RUN_UP + 2 * PLANT_SPACING) / SPEED)
    print_results(monitor, len(field.plants))


if __name__ == "__main__":
    main()
