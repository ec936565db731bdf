PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Each worker loads the models for itself, so more of them cost memory and gain little.
WORKERS ?= --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo install test test-quick test-hosts check schema

demo: install  ## Run the real daemon on a scratch home, with the example submissions.
	$(BIN)/python inbox/demo.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: install  ## Every test. The first run downloads the models.
	$(BIN)/pytest $(WORKERS)

test-quick: install  ## The tests that need no model, no daemon process and no browser.
	$(BIN)/pytest $(WORKERS) -m 'not models and not slow'

test-hosts: install  ## Install the agent hosts, or those in HOSTS, and drive each against a scripted model. Linux only.
	$(BIN)/python -m tests.hosts.real $(HOSTS)

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: install  ## Write schema/ and the table of settings from the code. A test fails when they are out of date.
	$(BIN)/python -m tests.support.schema
