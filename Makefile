PYTHON ?= python3
BIN := .venv/bin

# The default index gives the CUDA build of torch. For a smaller install, pass the CPU or ROCm
# index that pytorch.org names, the first time: make demo TORCH_INDEX=URL
INSTALL_TORCH = $(if $(TORCH_INDEX),$(BIN)/python -m pip install --quiet --index-url '$(TORCH_INDEX)' torch torchvision)

.PHONY: demo test lint bench

# PHOTOS is one file, whatever its name holds, or else several as the shell spells them.
demo: .venv/installed
	@if [ -f "$$PHOTOS" ]; then set -- "$$PHOTOS"; else eval "set -- $$PHOTOS"; fi; $(BIN)/burnnode demo "$$@"

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

bench: .venv/installed-test
	$(BIN)/python -m tests.benchmarks $(ONLY)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo 'Installing into .venv, which takes a few minutes the first time.'
	$(INSTALL_TORCH)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/python
	$(INSTALL_TORCH)
	$(BIN)/python -m pip install --editable '.[test]'
	touch $@ .venv/installed
