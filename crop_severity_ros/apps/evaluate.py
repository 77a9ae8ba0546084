"""crop-severity evaluate"""

import json
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from crop_severity_ros.apps.printing import print_figures
from crop_severity_ros.apps.shots import graded_photo
from crop_severity_ros.datasets.formats.scores import read_scores
from crop_severity_ros.datasets.ground_truth import GroundTruth
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.datasets.labelled_photos import list_labelled_photos, read_labelled_photos
from crop_severity_ros.evaluation.evaluator import METRIC_DESCRIPTIONS, Evaluator
from crop_severity_ros.perception import Grader, InputError


def run(options: Namespace) -> int:
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {options.report}: the name must end in .html")
    cases: Iterable[tuple[Path, GroundTruth | float]]
    if options.scores:
        scores = read_scores(options.scores, options.data)
        cases, labelled, count = scores.items(), [], len(scores)
    else:
        labelled = list_labelled_photos(options.data, LabelMapping(dict(options.label)))
        cases, count = (
            ((each.photo, truth) for each, _, truth in read_labelled_photos(options.data, labelled)),
            len(labelled),
        )
    grader = Grader(options.profile, options.model, options.device)
    evaluation = Evaluator(grader.profile)
    with tqdm(total=count, unit="photo", disable=None) as progress:
        for photo, known in cases:
            evaluation.add(photo, graded_photo(photo, grader, options.subject)[1], known)
            progress.update()

    if options.report:
        from crop_severity_ros.apps.evaluation_report import write_report

        write_report(
            options.report, evaluation, grader, options.subject, options.data, {each.photo: each for each in labelled}
        )
    if options.json:
        made_with = {"profile": grader.profile.name, "profile_hash": grader.profile.hash, "model": grader.model.name}
        print(
            json.dumps(
                evaluation.compute_metrics()
                | {"confusion": evaluation.confusion}
                | made_with
                | {"model_hash": grader.model.hash},
                indent=1,
            )
        )
        return 0
    print_figures({grader.model.name[:12]: evaluation.compute_metrics()}, METRIC_DESCRIPTIONS)
    print(f"\nPhotos by true grade (rows) and the model's (columns), profile {grader.profile.name}")
    for grade, row in zip(grader.profile.grades, evaluation.confusion, strict=True):
        print(f"{grade.name:16}" + "".join(f"{count:6}" for count in row))
    return 0
