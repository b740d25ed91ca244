PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install -c constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: install demo test test-all lint

install: .venv/.installed

.venv/.installed: setup.py requirements-jobs.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch
	$(INSTALL) --quiet -e ".[dev]"
	touch $@

demo: install
	$(BIN)/python -m sift_hf.demo

test: install
	$(PYTEST) -m "not slow"

test-all: test
	$(PYTEST) -m slow

# mypy needs the installed shape, in which modeling and preprocessing are inside the package.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typecheck && mkdir -p build/typecheck
	cp -R sift_hf benchmarks run_glue_sift.py pyproject.toml build/typecheck
	cp -R modeling preprocessing build/typecheck/sift_hf
	cd build/typecheck && ../../$(BIN)/mypy --cache-dir ../../.mypy_cache .
