PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
ADD := $(BIN)/pip install --quiet --constraint requirements.lock --editable
INSTALLED := .venv/installed

.PHONY: all quick test test-slow lint docs published sensitivity tune publish benchmark

all: $(INSTALLED)
	$(SNAKEMAKE)

quick: $(INSTALLED)
	$(SNAKEMAKE) --configfile workflow/quick.yaml

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m 'not slow'

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

docs: $(INSTALLED)
	$(ADD) '.[docs]'
	rm -rf build/docs docs/api
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs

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
	$(ADD) '.[benchmarks]'
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(ADD) '.[workflow,dev]'
	touch $@
