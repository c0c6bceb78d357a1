PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test browser lock

demo: .venv/train
	$(BIN)/cabwatch demo

test: .venv/dev browser
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# The pages are tested in Chromium. Where it cannot be installed, those tests are skipped.
browser:
	@if ! command -v chromium >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; \
	then apt-get update -qq && apt-get install -y -qq chromium >/dev/null; fi

# Needs uv. It keeps the versions that are locked already, unless you pass it --upgrade.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/train: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[train]"
	touch $@

.venv/dev: .venv/train
	$(INSTALL) ".[train,dev]"
	touch $@
