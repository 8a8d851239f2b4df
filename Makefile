PYTHON ?= python3
VENV ?= .venv
# A PyTorch to install first, such as TORCH="torch --index-url https://download.pytorch.org/whl/cpu" for the small CPU build.
TORCH ?=

PYTEST_ARGS ?=
# The tests are mostly serial Python, so two processes of one thread beat one of two.
pytest = OMP_NUM_THREADS=1 $(1)/bin/pytest --numprocesses 2 --dist loadfile $(PYTEST_ARGS)
# Large environments are kept outside the checkout.
ENVS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/alzoo-envs
UV ?= $(VENV)/bin/uv
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.13

.PHONY: demo test test-oldest test-newest check-versions lint bundles docs

demo: $(VENV)/.installed
	$(VENV)/bin/alzoo demo

test: $(VENV)/.installed-dev
	$(call pytest,$(VENV))

# The test tools come second, so that they are recent and the product's libraries stay as they were resolved.
test-oldest: | $(UV)
	$(UV) venv --quiet --clear --python $(OLDEST_PYTHON) $(ENVS)/oldest
	$(UV) pip install --quiet --python $(ENVS)/oldest --resolution lowest-direct --editable ".[export,serve,tune]"
	$(UV) pip install --quiet --python $(ENVS)/oldest --editable ".[dev]"
	$(ENVS)/oldest/bin/python .ci/versions.py floors
	$(call pytest,$(ENVS)/oldest)

test-newest: | $(UV)
	$(UV) venv --quiet --clear --python $(NEWEST_PYTHON) $(ENVS)/newest
	$(UV) pip install --quiet --python $(ENVS)/newest --editable ".[dev]"
	$(call pytest,$(ENVS)/newest)
	$(if $(PYTEST_ARGS),,$(ENVS)/newest/bin/python .ci/versions.py record)

# Resolves what a new user would get, and installs nothing.
check-versions: | $(UV)
	$(UV) pip compile --quiet --all-extras --python-version 3.13 pyproject.toml | $(VENV)/bin/python .ci/versions.py check

$(VENV)/bin/uv: | $(VENV)/.installed-dev ;

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

docs: $(VENV)/.installed-dev
	$(VENV)/bin/mkdocs build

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
