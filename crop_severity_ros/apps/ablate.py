"""crop-severity ablate"""

import sys
from argparse import Namespace
from dataclasses import replace

from crop_severity_ros.apps.tables import Table
from crop_severity_ros.apps.train import paper_settings
from crop_severity_ros.datasets.label_mapping import LabelMapping
from crop_severity_ros.errors import InputError
from crop_severity_ros.networks.architecture import VARIANTS
from crop_severity_ros.perception.model_directory import open_model

_SHOWN = ("box_map50", "mask_map50", "mask_precision", "mask_recall", "ccc", "million_weights", "gflops")


def run(options: Namespace) -> int:
    settings = paper_settings(options)
    from crop_severity_ros.training.detection_metrics import METRIC_DESCRIPTIONS
    from crop_severity_ros.training.papers import train_variant
    from crop_severity_ros.training.user_dataset import is_finished, load_user_dataset

    runs = [replace(settings, variant=name) for name in dict.fromkeys(options.variants or VARIANTS[options.model])]
    checked = load_user_dataset(options.data, LabelMapping(dict(options.label)), settings.size**2)
    options.out.mkdir(parents=True, exist_ok=True)
    kept, this_run = options.out / "settings.txt", f"{settings}\nphotos and labels: {checked.fingerprint}\n"
    if kept.exists() and kept.read_text(encoding="utf-8") != this_run:
        raise InputError(f"{options.out} holds an ablation on other photos, labels or settings; give another --out")
    kept.write_text(this_run, encoding="utf-8")
    for number, each in enumerate(runs, 1):
        if not is_finished(options.out / each.variant):
            print(f"{each.variant} ({number} of {len(runs)})", file=sys.stderr)
            train_variant(checked, each, options.out / each.variant)

    columns = ("variant", *METRIC_DESCRIPTIONS, "ccc", "error_points", "same_grade")
    print(f"{'':20}" + "".join(f"{name:>16}" for name in _SHOWN))
    with Table(options.out / "ablation.csv", columns) as table:
        for name in VARIANTS[options.model]:
            if is_finished(options.out / name):
                figures = open_model((options.out / name).resolve()).card.figures
                table.add({column: figures.get(column, "") for column in columns} | {"variant": name})
                print(f"{name:20}" + "".join(f"{figures.get(column, '-'):>16}" for column in _SHOWN))
    print(f"On {len(checked.held_out)} held-out photos. Wrote {options.out / 'ablation.csv'} and a model for each row")
    return 0
