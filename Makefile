PYTHON ?= python3
VENV ?= .venv
# A PyTorch to install first, such as TORCH="torch --index-url https://download.pytorch.org/whl/cpu" for the small CPU build.
TORCH ?=

.PHONY: demo test lint bundles

demo: $(VENV)/.installed
	$(VENV)/bin/alzoo demo

test: $(VENV)/.installed-dev
	$(VENV)/bin/pytest

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bundles: $(VENV)/.installed
	$(VENV)/bin/python configs/assemble.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(if $(TORCH),$(VENV)/bin/pip install --quiet $(TORCH))
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(VENV)/bin/pip install --quiet --editable ".[dev]"
	touch $@

-include integrations.mk
