PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/oldest
PYTEST_OPTIONS ?= -q --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-oldest docs lint format check-wheel reproduce benchmark calibration benchmark-neural clean

demo: .venv/installed
	$(BIN)/python examples/full_adder.py build/full_adder.png

test: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_OPTIONS)

# The lowest versions that pyproject.toml allows. Use the lowest Python too: old releases have no
# wheels for a new one.
test-oldest: $(OLDEST)/installed
	$(OLDEST)/bin/pytest $(PYTEST_OPTIONS)

docs: .venv/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --builder html docs build/docs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

check-wheel:
	PYTHON=$(PYTHON) .ci/check-install

reproduce: .venv/installed-dev
	$(BIN)/python -m reproduce $(if $(DATA),--data $(DATA))

benchmark: .venv/installed-peers
	$(BIN)/python -m benchmarks $(if $(RETINA),--retina $(RETINA))
	$(BIN)/python -m benchmarks.calls
	$(BIN)/python -m benchmarks.hierarchies
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.newick
	$(BIN)/python -m benchmarks.ensemble
	$(BIN)/python -m benchmarks.agreement
	$(if $(shell command -v plink1.9),$(BIN)/python -m benchmarks.plink)

calibration: .venv/installed-dev
	$(BIN)/python -m benchmarks.estimators
	$(BIN)/python -m benchmarks.calibration $(if $(DATA),--data $(DATA))
	$(BIN)/python -m benchmarks.scan
	$(BIN)/python -m benchmarks.pairing
	$(BIN)/python -m benchmarks.experiments $(if $(DATA),--data $(DATA))
	$(BIN)/python -m benchmarks.contrast
	$(BIN)/python -m benchmarks.time_course
	$(BIN)/python -m benchmarks.pid

benchmark-neural: .venv/installed-dev
	$(BIN)/python -m benchmarks.explain $(if $(RETINA),--retina $(RETINA))
	$(BIN)/python -m benchmarks.neural $(if $(RETINA),--retina $(RETINA)) $(if $(DENSITY),--density $(DENSITY))

clean:
	rm -rf .venv build dist .*_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@ .venv/installed

.venv/installed-peers: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,peers]"
	touch $@

.venv/installed-docs: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,docs]"
	touch $@

$(OLDEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet uv
	$(OLDEST)/bin/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --editable ".[dev]"
	touch $@
