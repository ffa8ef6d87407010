PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --dist loadgroup --no-loadscope-reorder
# One more than there are cores, because the tests on real servers spend much of their time waiting.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 1, 8))')
GIT_RELEASES ?= 2.39 newest
BENCHMARKS ?= $(if $(FORK),rebase_speed,rebase_speed vendor_speed scan_speed constraints_speed migration_speed gc_speed gc_scale)

.PHONY: demo compiled tools test test-fast test-gits coverage durations record lint format bench docs catalog clean

# Without the servers, the demo still runs, and says which part it leaves out.
demo: .venv/demo
	@mkdir -p .demo
	@echo "Fetching etcd and kube-apiserver from conda-forge, unless they are here"
	KUBEBUILDER_ASSETS="$$(PYTHONPATH=tests $(BIN)/python -m support.conda servers)" $(BIN)/kfork -C .demo demo

# pip compiles what it installs, but not an editable install. Under PYTHONDONTWRITEBYTECODE each command would, again.
compiled: .venv/dev
	@$(BIN)/python -m compileall -q $(dir $(wildcard */__init__.py))

# Downloads the servers, Go and actionlint, unless they are here, so that no test spends its time limit on that.
tools: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.conda

test: compiled tools
	$(PYTEST) --numprocesses $(WORKERS) --durations 15 $(ARGS)

test-fast: compiled
	$(PYTEST) --numprocesses auto -m "not (server or go or network or slow)" $(ARGS)

# The release of the git on PATH is left out, since `make test` has run on it.
test-gits: compiled tools
	@for release in $(GIT_RELEASES); do \
		git version | grep -qF "version $$release." && continue; \
		folder="$$(PYTHONPATH=tests $(BIN)/python -m support.conda git $$release)" || exit 1; \
		"$$folder/git" version; \
		PATH="$$folder:$$PATH" $(PYTEST) --numprocesses auto tests/rebase tests/core $(ARGS) || exit 1; \
	done

coverage: compiled tools
	$(PYTEST) --numprocesses $(WORKERS) --timeout 900 --cov --cov-report term --cov-report html $(ARGS)

# One worker for each core, so that the tests do not slow each other down.
durations: compiled tools
	$(PYTEST) --numprocesses auto --save-durations $(ARGS)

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

# One at a time, and all of them even if one misses its target. FORK="REPOSITORY FROM BRANCH ONTO" times a real rebase.
bench: compiled
	@failed=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; PYTHONPATH=tests $(BIN)/python tests/benchmarks/$$name.py $(FORK) || failed=1; \
	done; exit $$failed

docs: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.reference

catalog: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m support.catalog $(RELEASES)

clean:
	rm -rf .cache .coverage .venv build dist htmlcov kfork.egg-info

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
