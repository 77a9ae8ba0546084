#!/usr/bin/env bash
# Builds the wheel, installs it alone in a new environment, and grades a photo from outside the checkout.
# Arguments go to pip. With TESTS=1 it also runs the library's tests there: PYTHON=python3.10 TESTS=1 $0 'numpy<2'
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH
cd "$scratch"

mkdir source
cp -r "$project"/{crop_severity_ros,pyproject.toml,setup.py,README.md,LICENSE} source
"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps ./source
if venv/bin/python -m zipfile --list ./*.whl | grep agpl; then
  echo "The wheel must not hold AGPL weights" >&2
  exit 1
fi
venv/bin/pip install --quiet --no-compile ./*.whl "$@"
venv/bin/python -c 'import importlib.util as u; assert not u.find_spec("torch") and not u.find_spec("rclpy")'
venv/bin/python - <<'END'
import cv2
from crop_severity_ros.simulation.field import Bed, generate_field

cv2.imwrite("plants.png", generate_field(0, Bed(0.54)).bgr)
END
venv/bin/crop-severity grade plants.png --out results --overlays --xlsx --report
grep -q '^plants.png,graded,' results/images.csv

if [[ ${TESTS:-} ]]; then
  venv/bin/pip install --quiet --no-compile pytest hypothesis openpyxl "$@"
  cp -r "$project"/{test,pyproject.toml} .
  venv/bin/pytest -q --ignore test/test_docs.py --ignore test/test_setup.py
fi
