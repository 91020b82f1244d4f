# The tests need cvxpy, whose solver OSQP has no build for a later Python than this one yet.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n logical --maxprocesses 4 --dist worksteal

.PHONY: demo test test-data lint reference

demo: .venv/has-runtime
	$(BIN)/vinelang demo

test: .venv/has-test
	$(PYTEST) -m "not realdata"

test-data: .venv/has-test
	@test -d "$(VINELANG_DATA)" || { echo "Set VINELANG_DATA to the folder of real data."; exit 1; }
	$(PYTEST) -m realdata

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/has-runtime
	$(BIN)/python -X utf8 -m vinelang.cli.reference > docs/reference.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
