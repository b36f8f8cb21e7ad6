# Each target makes its own virtual environment, so Python 3.11 or later is all that it needs.
PYTHON ?= python3
PINS := requirements-dev.txt

.PHONY: train test slow-test lint docs resolve-check wheel-check lowest-check kaggle-check arm-check bench

train: .venv/ready
	.venv/bin/c4 train sequence $(ARGS)

test: .venv-dev/ready
	.venv-dev/bin/pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow" $(ARGS)

slow-test: .venv-dev/ready
	.venv-dev/bin/pytest -n auto --maxprocesses 4 --dist worksteal -m slow $(ARGS)

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports --no-cache

docs: .venv-dev/ready
	.venv-dev/bin/mkdocs build --strict
	@echo The manual is in site/index.html

resolve-check: .venv-dev/ready
	bash .ci/resolve-check

wheel-check:
	PYTHON=$(PYTHON) bash .ci/wheel-check

lowest-check:
	PYTHON=$(PYTHON) bash .ci/lowest-check

kaggle-check: .venv-dev/ready
	PYTHON=$(PYTHON) bash .ci/kaggle-check

arm-check: .venv-dev/ready
	bash .ci/arm-check $(ARGS)

bench: .venv/ready .venv-peers/ready
	.venv/bin/pip install --quiet -c $(PINS) pettingzoo playwright  # for the benchmarks `environments` and `page`
	.venv/bin/python benchmarks/run.py --peers .venv-peers/bin/python $(ARGS)

.venv/ready: pyproject.toml $(PINS)
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -c $(PINS) -e ".[sweep,web]"
	touch $@

.venv-dev/ready: pyproject.toml $(PINS)
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet -r $(PINS) -e .
	touch $@

.venv-peers/ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt
	.venv-peers/bin/pip install --quiet --no-deps kaggle-environments==1.33.2  # it pins an old Gymnasium
	touch $@
