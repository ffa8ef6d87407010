PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint format bench catalog clean

demo: .venv/runtime
	@mkdir -p .demo
	$(BIN)/kfork -C .demo demo

test: .venv/dev
	$(BIN)/python tests/support/conda.py
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/dev
	$(BIN)/python tests/benchmarks/rebase_speed.py
	$(BIN)/python tests/benchmarks/scan_speed.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/constraints_speed.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/migration_speed.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/gc_speed.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/gc_scale.py

catalog: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.catalog $(RELEASES)

clean:
	rm -rf .cache .venv build dist kfork.egg-info

.venv/runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kfork needs Python 3.11 or newer: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/dev: .venv/runtime
	$(INSTALL) --editable '.[dev]'
	@touch $@
