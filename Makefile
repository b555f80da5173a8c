PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
# Three processes keep two cores busy, since many tests wait on others that they start.
PYTEST = -m pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

.PHONY: run test types pytest benchmark timings quality lowest

run: .venv/.run
	$(BIN)/python train.py experiment=bvanet

# A first type check takes one core for over a minute, so the tests start beside it.
test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m compileall -q src
	$(MAKE) --no-print-directory --jobs=2 types pytest

types: .venv/.dev
	$(BIN)/mypy

pytest: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST)

benchmark: .venv/.benchmark
	$(BIN)/python scripts/benchmark.py $(ARGS)

timings quality: .venv/.audio
	$(BIN)/python scripts/$@.py $(ARGS)

# The tests again, with the oldest version of each library that pyproject.toml allows. It needs uv.
lowest:
	uv venv --clear --seed --python $(PYTHON) build/lowest
	uv pip install --python build/lowest --compile-bytecode --resolution lowest-direct -e '.[dev]'
	OMP_NUM_THREADS=1 build/lowest/bin/python $(PYTEST)

# A stamp for each set of dependencies: `run` is the package alone, and the others are its extras.
.venv/.%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.$(if $(filter run,$*),,[$*])'
	touch $@ .venv/.run
