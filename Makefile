PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.base
	$(BIN)/sparring demo

# Subprocesses must not compile their imports again, nor idle threads spin beside other workers.
# Left in their order, the last files are quick ones.
test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Where the kernel has no sandbox, `doctor` fails, and WebAssembly takes its place.
.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	$(BIN)/sparring doctor >/dev/null || $(BIN)/pip install --quiet --no-compile --editable '.[wasm]'
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[$(EXTRAS)]'
	touch $@ .venv/.base
