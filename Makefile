PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

# The embedding stack is most of the download, and nothing in `up` needs it.
run: .venv/installed
	@$(BIN)/metaygn up
	@test .venv/installed-semantic -nt pyproject.toml || echo "MetaYGN is ready. Search by meaning comes next."
	@$(MAKE) --no-print-directory --silent .venv/installed-semantic

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Not $(BIN)/python, which is left behind where `venv` fails for want of ensurepip.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "MetaYGN needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing MetaYGN into .venv."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing metaygn[$*] into .venv. The first time, this takes a minute or two."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
