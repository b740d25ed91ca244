PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install -c constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: install evaluators demo test test-all lint

install: .venv/.installed

.venv/.installed: setup.py requirements-jobs.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch
	$(INSTALL) --quiet -e ".[dev]"
	touch $@

# For the examples of docs/evaluating.md. They stand apart, since DeepEval's requirements conflict with ours.
evaluators: .venv/evaluators/.installed

.venv/evaluators/.installed: .venv/.installed
	$(INSTALL) --quiet --prefix $(@D)/ragas ragas==0.4.3 langchain-core==1.9.8 langchain-community==0.4.1
	$(PYTHON) -m venv --without-pip $(@D)/deepeval
	$(BIN)/pip --python $(@D)/deepeval/bin/python install --quiet deepeval==4.2.5
	! command -v npm || npm install --prefix $(@D)/promptfoo --no-audit --no-fund --omit=optional promptfoo@0.120.14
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
