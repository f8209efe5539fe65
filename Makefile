PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
INSTALLED := .venv/installed

.PHONY: all quick test lint published sensitivity tune publish benchmark

all: $(INSTALLED)
	$(SNAKEMAKE)

quick: $(INSTALLED)
	$(SNAKEMAKE) --configfile workflow/quick.yaml

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

published sensitivity: $(INSTALLED)
	$(SNAKEMAKE) $@

tune: $(INSTALLED)
	$(SNAKEMAKE) tune tune_paper

publish: $(INSTALLED)
	$(SNAKEMAKE) publish

benchmark: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[workflow,dev]'
	touch $@
