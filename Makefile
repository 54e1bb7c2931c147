PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CUDA := .venv-cuda

.PHONY: demo test test-slow lint bench accelerators

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev,joblib,submitit]"
	touch $@

demo: $(READY)
	$(BIN)/blindens aggregate examples/digits_votes.csv --truth examples/digits_truth.csv \
		-o outputs/demo/labels.csv --report outputs/demo/report.html

test: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "not slow"

test-slow: $(READY)
	$(BIN)/python -m pytest -n 2 -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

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
