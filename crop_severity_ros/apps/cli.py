"""crop-severity: the arguments of every command. Each command's code is imported only when it runs."""

import argparse
import importlib
import io
import math
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from crop_severity_ros.errors import InputError


def _between(low: float, high: float, kind: Callable[[str], float] = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return value

    return number


def _label(text: str) -> tuple[str, str]:
    name, equals, meaning = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError("must be NAME=MEANING, such as rust=lesion")
    return name, meaning


def _add_model(command: argparse.ArgumentParser, what: str = "carafe-se, dedb, a model folder or a .pt file") -> None:
    command.add_argument("--model", default="default", help=f"{what} (default: default)")


def _add_grader(command: argparse.ArgumentParser) -> None:
    profiles = "general (the default), aloe_anthracnose, strawberry_angular_leaf_spot or a YAML file"
    command.add_argument("--profile", default="general", help=profiles)
    _add_model(command)
    command.add_argument("--device", default="auto", help="auto (the default), cpu, cuda, cuda:N or cpu-float")
    subjects = ("all", "largest", "centre")
    command.add_argument(
        "--subject", choices=subjects, default="all", help="which leaves of a photo count (default: all)"
    )


def _add_data(command: argparse.ArgumentParser) -> None:
    command.add_argument("data", type=Path, metavar="DATA", help="images/ with masks/, LabelMe JSON or YOLO labels/")
    meanings = "what one of your class names means: leaf, lesion, diseased-leaf or ignore; may be repeated"
    command.add_argument("--label", type=_label, action="append", default=[], metavar="NAME=MEANING", help=meanings)


def _add_paper_settings(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("for carafe-se and dedb", "Each defaults to that paper's own setting.")
    group.add_argument("--start", metavar="WEIGHTS", help="Ultralytics .pt weights, or a model of the same variant")
    group.add_argument("--epochs", type=_between(1, 100_000, int))
    group.add_argument("--batch", type=_between(2, 1024, int))
    group.add_argument("--size", type=_between(64, 1280, int), help="of the pictures' longer side")
    group.add_argument("--optimiser", choices=("adamw", "sgd"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="crop-severity", description="Measures leaf disease, and treats only what is sick."
    )
    parser.add_argument("--version", action="version", version=metadata.version("crop-severity-ros"))
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, what: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=what, description=f"{what[0].upper()}{what[1:]}.")

    grade = add("grade", "grade photos into images.csv and leaves.csv")
    grade.add_argument(
        "photos", nargs="+", type=Path, metavar="PHOTOS", help="photos, folders of them, videos or ROS 2 bags"
    )
    grade.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the results; a second run adds to them"
    )
    _add_grader(grade)
    grade.add_argument("--masks", action="store_true", help="also write masks/ and leaves/")
    grade.add_argument("--overlays", action="store_true", help="also write overlays/")
    grade.add_argument("--labelme", action="store_true", help="also write labelme/: outlines to correct and train on")
    grade.add_argument("--xlsx", action="store_true", help="also write results.xlsx, with a summary for each folder")
    grade.add_argument("--report", action="store_true", help="also write report.html, with the worst photos")
    grade.add_argument("--video", action="store_true", help="also write an overlay video for each video or bag")
    grade.add_argument("--topic", help="the image topic to grade, if a bag has several")

    desktop = add("desktop", "grade photos in a window")
    desktop.add_argument("photos", nargs="*", type=Path, metavar="PHOTOS", help="photos or folders to open")

    train = add("train", "adapt a model to your crop from labelled photos")
    _add_data(train)
    train.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    _add_model(train, "the model to start from, or a paper's method: carafe-se or dedb")
    train.add_argument("--minutes", type=_between(0.01, 10_000), help="at most (default: 5; no limit for a paper's)")
    train.add_argument("--variant", help="of a paper's network, such as stock")
    _add_paper_settings(train)

    ablate = add("ablate", "train and compare every variant in a paper's tables")
    _add_data(ablate)
    ablate.add_argument("--model", choices=("carafe-se", "dedb"), required=True, help="the paper's method")
    ablate.add_argument("--out", type=Path, required=True, metavar="DIR", help="for ablation.csv and the models")
    ablate.add_argument("--variants", nargs="+", metavar="NAME", help="only these")
    _add_paper_settings(ablate)

    limits = add("limits", "propose grade limits from how a set's severities are distributed")
    limits.add_argument("severities", type=Path, metavar="RESULTS", help="a folder that grade wrote, or a CSV")
    limits.add_argument("--plot", type=Path, required=True, metavar="PNG", help="for the histogram and density curve")
    limits.add_argument("--levels", type=_between(2, 15, int), default=4, help="of disease (default: 4)")

    evaluate = add("evaluate", "compare a model with your labels or scores")
    _add_data(evaluate)
    _add_grader(evaluate)
    evaluate.add_argument("--scores", type=Path, metavar="CSV", help="people's severities, in place of labels")
    evaluate.add_argument(
        "--report", type=Path, metavar="HTML", help="write a report with the plot and the worst photos"
    )
    evaluate.add_argument("--json", action="store_true", help="print the figures as JSON")

    simulate = add("simulate", "drive the spraying code through a simulated field")
    simulate.add_argument("--seed", type=_between(0, math.inf, int), default=0, help="of the first field (default: 0)")
    simulate.add_argument("--runs", type=_between(1, 1000, int), default=1, help="fields to pool, seed upwards")
    simulate.add_argument("--speed", type=_between(0.2, 5), metavar="M_PER_S", help="steady, instead of 0.5 to 2")
    simulate.add_argument(
        "--perception", choices=("truth", "model"), help="(default: model with --model or --leaves, otherwise truth)"
    )
    _add_model(simulate)
    simulate.set_defaults(model=None)
    simulate.add_argument("--leaves", type=Path, metavar="DATA", help="plant the leaves of these labelled photos")
    simulate.add_argument("--soil", type=Path, metavar="DIR", help="photos of bare ground to plant them on")
    simulate.add_argument(
        "--out", type=Path, default=Path("out"), metavar="DIR", help="for the picture and record (default: out)"
    )
    simulate.add_argument("--json", action="store_true", help="print the figures as JSON")

    record = add("record", "turn a spraying job's record into a summary, map layers and a picture")
    record.add_argument("record", type=Path, metavar="JOB", help="the job's folder, or one of its files")
    record.add_argument("--out", type=Path, required=True, metavar="DIR")
    record.add_argument("--crop", default="", metavar="EPPO", help="the crop's EPPO code, such as FRAAN for strawberry")
    record.add_argument("--place", default="", help="the land parcel's name or number")
    record.add_argument("--growth-stage", default="", metavar="BBCH")
    record.add_argument("--authorisation", default="", help="the product's number, if the policy did not give it")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the console cannot show must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        status: int = importlib.import_module(f"crop_severity_ros.apps.{options.command}").run(options)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "interrupted" + "; the same command goes on from here" * (options.command in ("grade", "train", "ablate")),
            file=sys.stderr,
        )
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
