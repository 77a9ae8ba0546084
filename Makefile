# Every target installs what it needs into .venv, and nothing anywhere else.
SHELL := bash
RUN := . scripts/env.sh &&
DATA ?= $(CROP_SEVERITY_DATA)
BENCHMARKS ?= grader_speed node_delay dose_load folder_speed scaling bed_trial

.PHONY: demo test lint setup benchmark model docs bundle

demo:
	@scripts/setup.sh core ros
	@$(RUN) python -m crop_severity_ros.nodes.demo $(if $(IMAGES),--images "$$IMAGES") \
		$(if $(LEAVES),--leaves "$$LEAVES") $(if $(SOIL),--soil "$$SOIL")

# LAUNCH=1 also fetches ROS 2's launch packages, for the launch files' tests: see docs/development.md.
test:
	@scripts/setup.sh core ros checks train desktop peer $(if $(LAUNCH),launch)
	@$(RUN) python -m pytest $(TESTS)

lint:
	@scripts/setup.sh core ros checks train desktop peer
	@$(RUN) ruff check . && ruff format --check . && mypy && lint-imports

setup:
	@scripts/setup.sh core ros checks train desktop peer

benchmark: setup
	@$(RUN) for each in $(BENCHMARKS); do python benchmarks/$$each.py "$(DATA)" || exit; done

# The malloc settings stop glibc from handing every large tensor back to the kernel, which slows training by a fifth.
model:
	@scripts/setup.sh core train
	@$(RUN) MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
		python -m crop_severity_ros.training.recipe "$(DATA)" --out crop_severity_ros/models/default --work out/training \
		$(if $(INITIAL_MODEL),--initial-model "$(INITIAL_MODEL)") $(if $(RECIPE),--recipe "$(RECIPE)")

# In an environment of its own, or PyInstaller would pack the training libraries too.
bundle:
	@$${PYTHON:-python3} -m venv .venv/bundle
	@.venv/bundle/bin/pip install --quiet --no-compile -e '.[desktop]' pyinstaller
	@.venv/bundle/bin/pyinstaller --noconfirm --log-level WARN --workpath .venv/bundle/work scripts/desktop.spec

docs:
	@scripts/setup.sh core
	@$(RUN) python scripts/parameter_tables.py
