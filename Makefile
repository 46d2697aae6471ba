# Needs Python 3.11 or later. To choose one: make demo PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
PIN := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --fork-strategy fewest \
	--no-annotate --custom-compile-command "make requirements"

.PHONY: demo test lint airflow compose requirements migration benchmark-speed

demo: .venv/installed
	$(BIN)/whydrift demo

# The workers already fill the cores, and the libraries' own threads would spin against them.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -p tests.grouping

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

airflow: .venv/installed | .demo/monitors
	$(BIN)/python -m whydrift.demo.serving .demo

compose: .env
	docker compose up --build --wait

benchmark-speed: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed

# After a change to the dependencies in pyproject.toml. Pins that still fit are kept.
requirements: | $(BIN)/uv
	$(PIN) --extra airflow --extra postgres --extra demo --output-file requirements.txt
	$(PIN) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

# After a change to the tables: make migration NAME="Add a column"
migration: .venv/installed-dev
	$(BIN)/python -m whydrift.warehouse.migrations "$(NAME)"
	$(BIN)/ruff format include/whydrift/warehouse/migrations

.demo/monitors: | .venv/installed
	$(BIN)/whydrift demo

.env:
	$(PYTHON) include/whydrift/airflow/compose_secrets.py

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) --requirement requirements-dev.txt
	@touch $@
