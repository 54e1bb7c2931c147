PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CUDA := .venv-cuda
LOWEST := .venv-lowest
INSTALL := -m pip install --quiet --editable
TESTED := dev,joblib,submitit,ray
QUICK := -m pytest -n 2 --dist loadgroup -m "not slow"

.PHONY: demo test test-slow test-lowest lint docs bench accelerators

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) ".[$(TESTED),docs]"
	touch $@

demo: $(READY)
	$(BIN)/blindens aggregate examples/digits_votes.csv --truth examples/digits_truth.csv \
		-o outputs/demo/labels.csv --report outputs/demo/report.html

test: $(READY)
	$(BIN)/python $(QUICK)

test-slow: $(READY)
	$(BIN)/python -m pytest -n 2 -m slow

# Each `>=` becomes a pin, so that a bound which cannot be installed fails and is not stepped over.
$(LOWEST)/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -c "import sys, tomllib; \
		needs = tomllib.load(sys.stdin.buffer)['project']['dependencies']; \
		print(*(need.replace('>=', '==', 1) for need in needs), sep='\n')" < $< > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python $(INSTALL) ".[$(TESTED)]" --constraint $(LOWEST)/pins.txt
	touch $@

test-lowest: $(LOWEST)/.ready
	$(LOWEST)/bin/blindens aggregate --help > /dev/null
	$(LOWEST)/bin/python $(QUICK)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY)
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build

bench: $(READY)
	$(BIN)/python scripts/bench.py $(CASES)

# XLA's compiler for CUDA, at JAX's version, in a folder that only this target imports from.
$(CUDA)/.ready: $(READY)
	rm -rf $(CUDA)
	jax=$$($(BIN)/python -c "import jaxlib; print(jaxlib.__version__)") && \
	$(BIN)/python -m pip install --quiet --no-deps --target $(CUDA) \
		jax-cuda12-plugin==$$jax jax-cuda12-pjrt==$$jax nvidia-cuda-nvcc-cu12 nvidia-cuda-runtime-cu12
	touch $@

accelerators: $(CUDA)/.ready
	PYTHONPATH=$(CUDA) JAX_PLATFORMS=cpu JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1 \
		$(BIN)/python scripts/check_accelerators.py $(CASES)
