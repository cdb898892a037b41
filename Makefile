PYTHON ?= python3
BIN := .venv/bin
STUDIO_VERSION := 1.23.2
STUDIO := .venv-label-studio

.PHONY: demo example test test-label-studio lint

demo: .venv/.installed
	$(BIN)/adaptive-crowd run stages --out reports/demo-run --overwrite
	$(BIN)/adaptive-crowd report reports/demo-run
	$(BIN)/adaptive-crowd compare marketplace --accuracy 0.92 --replications 12 \
		--policy fixed --policy delta --policy interleave --policy auto \
		--votes-per-task 2.5 --votes-per-task 3.5 --votes-per-task 5 --votes-per-task 7 \
		--jobs 2 --out reports/demo --overwrite

# The demo without its logs, which are too large to commit.
example: demo
	$(BIN)/adaptive-crowd report reports/demo --charts svg
	$(BIN)/adaptive-crowd report reports/demo-run --charts svg
	mkdir -p reports/example
	cp reports/demo/report.html reports/demo/*.csv reports/example/
	cp reports/demo-run/report.html reports/example/run.html
	cp reports/demo-run/charts/stages.svg docs/img/method.svg
	cp reports/demo/charts/accuracy.svg docs/img/accuracy.svg

# The tests of one file share their fixtures, so they stay in one process. Compiling first spares
# each process that they start, even where Python is told to write no bytecode.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q adaptive
	$(BIN)/pytest -q -n auto --dist loadfile

test-label-studio: .venv/.installed-dev $(STUDIO)/.installed-$(STUDIO_VERSION)
	LABEL_STUDIO_PROGRAM=$(STUDIO)/bin/label-studio $(BIN)/pytest -q -rPs -m label_studio tests/platforms

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# The server pins libraries of its own, so it lives apart. uv installs it several times faster than pip.
$(STUDIO)/.installed-$(STUDIO_VERSION):
	$(PYTHON) -m venv --clear $(STUDIO)
	$(STUDIO)/bin/python -m pip install --quiet uv
	$(STUDIO)/bin/uv pip install --quiet --python $(STUDIO) label-studio==$(STUDIO_VERSION)
	touch $@
