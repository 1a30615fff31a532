PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-deep test-install lint bench

demo: .venv/installed
	$(BIN)/tdkit compare cliff sarsa q-learning --alpha 0.5 --epsilon 0.1 --runs 1000 --episodes 500 --out results

test: .venv/installed-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal --ignore tests/deep

test-deep: .venv/installed-deep
	$(BIN)/pytest tests/deep

test-install:
	for way in wheel git oldest; do tests/installed/check.sh $$way $(PYTHON) || exit; done

bench: .venv/installed-deep .venv/installed-bench
	$(BIN)/pip install --quiet --no-deps icu-sepsis  # only for its model's files
	$(BIN)/python benchmarks/everything.py

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# One release, so that the seeded runs repeat.
.venv/installed-deep: .venv/installed-test
	$(BIN)/pip install --quiet torch==2.13.0
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
