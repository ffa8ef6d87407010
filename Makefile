PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
BENCHMARKS ?= rebase_speed scan_speed constraints_speed migration_speed gc_speed gc_scale

.PHONY: demo compiled test record lint format bench docs catalog clean

# Without the servers, the demo still runs, and says which part it leaves out.
demo: .venv/demo
	@mkdir -p .demo
	@echo "Fetching etcd and kube-apiserver from conda-forge, unless they are here"
	KUBEBUILDER_ASSETS="$$($(BIN)/python tests/support/conda.py servers)" $(BIN)/kfork -C .demo demo

# pip compiles what it installs, but not an editable install. Under PYTHONDONTWRITEBYTECODE each command would, again.
compiled: .venv/dev
	@$(BIN)/python -m compileall -q $(dir $(wildcard */__init__.py))

test: compiled
	$(BIN)/python tests/support/conda.py
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(ARGS)

record: compiled
	$(BIN)/pytest tests/recorded --record $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# One at a time, and all of them even if one misses its target.
bench: compiled
	@failed=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; PYTHONPATH=tests $(BIN)/python tests/benchmarks/$$name.py || failed=1; \
	done; exit $$failed

docs: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.reference

catalog: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.catalog $(RELEASES)

clean:
	rm -rf .cache .venv build dist kfork.egg-info

.venv/runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kfork needs Python 3.11 or newer: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/demo: .venv/runtime
	$(INSTALL) py-rattler
	@touch $@

.venv/dev: .venv/runtime
	$(INSTALL) --editable '.[dev]'
	@touch $@
