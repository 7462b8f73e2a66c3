PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

# The default index gives the CUDA build of torch. For a smaller install, pass the CPU or ROCm
# index that pytorch.org names, the first time: make demo TORCH_INDEX=URL
INSTALL_TORCH = $(if $(TORCH_INDEX),$(BIN)/python -m pip install --quiet --index-url '$(TORCH_INDEX)' torch torchvision)
# pip compiles no editable install, and where Python may not cache, every start would do it again.
COMPILE = $(BIN)/python -m compileall -q node plugins

.PHONY: demo test lint bench

# PHOTOS is one file, whatever its name holds, or else several as the shell spells them.
demo: .venv/installed
	@if [ -f "$$PHOTOS" ]; then set -- "$$PHOTOS"; else eval "set -- $$PHOTOS"; fi; $(BIN)/burnnode demo "$$@"

# The tests start hundreds of processes, and many of them wait, so a third runner fills two cores.
test: lint
	$(COMPILE) tests
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

bench: .venv/installed-test
	$(BIN)/python -m tests.benchmarks $(ONLY)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo 'Installing into .venv, which takes a few minutes the first time.'
	$(INSTALL_TORCH)
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/python
	$(INSTALL_TORCH)
	$(BIN)/python -m pip install --editable '.[test]'
	touch $@ .venv/installed
