PYTHON ?= python3
# jazzy or kilted. Each has its own environment.
DISTRO ?= $(or $(LIME3D_DISTRO),jazzy)
export LIME3D_DISTRO := $(DISTRO)

.PHONY: demo test lint setup setup-test

demo: setup
	@scripts/with-env python scripts/demo.py

test: setup-test
	scripts/with-env python -m pytest $(PYTEST_ARGS)

lint: setup-test
	scripts/with-env ruff check .
	scripts/with-env ruff format --check .
	scripts/with-env mypy

setup:
	@$(PYTHON) scripts/setup-env

setup-test:
	@$(PYTHON) scripts/setup-env --test
