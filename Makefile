# Each target sets up what it needs in .venv. Only the Python that .python-version names is required.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# pip leaves an editable install uncompiled, which slows every start where Python may not write its own bytecode.
COMPILE := $(BIN)/python -m compileall -q vectorize models weights

.PHONY: demo test lint wheel-check

demo: $(VENV)/installed
	$(BIN)/c2c vectorize examples -o build/demo --preview build/demo/preview.png --report build/demo/report.html
	@echo "The SVGs are in build/demo. Open build/demo/report.html to look them over."

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest

# Mypy and import-linter need the three source folders laid out as the one package that they install as.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/package && mkdir -p build/package
	cp -R vectorize build/package/cloud2curve && cp -R models weights build/package/cloud2curve
	cd build/package && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache cloud2curve
	cd build/package && "$(abspath $(BIN))/lint-imports" ../../pyproject.toml --no-cache

wheel-check: $(VENV)/installed-dev
	$(BIN)/python .ci/check_install.py

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e .
	$(COMPILE)
	touch $@

# The tests read SVG with vpype, which runs on Python 3.14 but declares that it stops at 3.13.
$(VENV)/installed-dev: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -e ".[dev]"
	$(INSTALL) --ignore-requires-python vpype
	$(COMPILE)
	touch $@ $(VENV)/installed
