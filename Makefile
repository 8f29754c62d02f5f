PYTHON ?= python3
# The evaluation data, for `make bench`.
DATA ?= ../shared/data

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
# pip would compile on one core. This also leaves out the packages' own tests and a huge client that
# nothing imports. Like pip, it passes over files that were written for another Python.
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/tests/|_test\.py|/aiplatform' .venv/lib || true

.PHONY: demo dev flink test test-flink lint bench docs tagger

demo: .venv/.installed
	$(BIN)/imgsum demo

dev: .venv/.installed-dev

# The tests start hundreds of processes, and each would compile the source where Python caches none.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q imgsum tests
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder --durations 15

# Both need a JDK and Maven, and download Flink and Beam's job server the first time.
flink: .venv/.installed
	$(BIN)/python -m deploy.flink

test-flink: .venv/.installed-dev
	$(BIN)/pytest tests/flink/check_*.py --durations 10

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.run $(DATA) $(ONLY)

# Trains the built-in tagger anew, in about half an hour on one core.
tagger: .venv/.installed
	$(BIN)/imgsum train-tagger --start encoder --out imgsum/models/tagger/tagger.safetensors \
		$(DATA)/corpus/pages-* $(DATA)/shops/pages-* $(DATA)/pages/pages-* \
		--labels $(DATA)/corpus/texts.jsonl --labels $(DATA)/corpus/texts-of-shops-and-pages.jsonl

docs: .venv/.installed
	$(BIN)/python tools/reference_docs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing imgsum into .venv; this takes a few minutes the first time."
	$(INSTALL) -e .
	$(COMPILE)
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing imgsum and its test tools into .venv; this takes a few minutes the first time."
	$(INSTALL) -e '.[dev]'
	$(COMPILE)
	touch $@ .venv/.installed
