PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
LOCK := uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock" --quiet

# Compiling every module takes minutes, so the tests compile those that they import, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-pose browser lock

demo: .venv/train
	$(BIN)/cabwatch demo

test:
	$(MAKE) --jobs 3 lint test-pose browser
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-pose: .venv-pose/ready
	.venv-pose/bin/pytest tests/runtime/scene/test_pose.py

# The pages are tested in Chromium. Where it cannot be installed, those tests are skipped.
browser:
	@if ! command -v chromium >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; \
	then apt-get update -qq && apt-get install -y -qq chromium >/dev/null; fi

# Needs uv. It keeps the versions that are locked already, unless you pass it --upgrade.
lock:
	$(LOCK) --extra synthesis --extra fleet --extra dev --output-file requirements.lock
	$(LOCK) --extra pose --extra synthesis --extra dev --output-file requirements-pose.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/train: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[train]"
	touch $@

.venv/dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[synthesis,fleet,dev]" --no-compile
	touch $@ .venv/train

# MediaPipe holds numpy and protobuf at old versions, so the pose extra is tested apart.
.venv-pose/ready: pyproject.toml requirements-pose.lock
	$(PYTHON) -m venv .venv-pose
	.venv-pose/bin/python -m pip install --quiet --no-compile --constraint requirements-pose.lock \
		--editable ".[pose]" hypothesis onnx pytest pytest-xdist
	touch $@
