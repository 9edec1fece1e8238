VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
INSTALLED := .venv/.installed
EXTRAS := dev,analysis,generation,raw
# It narrows any of the test targets.
TESTS ?=
UV ?= $(BIN)/uv

.PHONY: install demo test test-onedl test-lowest gpu-check lint

install: $(INSTALLED)

$(INSTALLED): setup.cfg .python-version $(wildcard requirements/*.txt)
	@# An environment of another Python is made anew.
	$(PYTHON) -m venv $(if $(wildcard $(BIN)/python$(VERSION)),,--clear) .venv
	$(BIN)/pip install -e '.[$(EXTRAS)]'
	@# mmengine pulls in the OpenCV build that needs libGL, which servers and containers lack.
	@$(BIN)/python -c 'import cv2' 2>/dev/null || \
		$(BIN)/pip install --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: install
	$(BIN)/focus-mm demo

# The tests' networks are tiny, so several processes gain more than several threads.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

# The fork has upstream's import names, so it goes in a folder that comes first on the path.
test-onedl: install
	$(BIN)/pip install --no-deps --upgrade --target .venv/onedl -r requirements/onedl.txt
	PYTHONPATH=$(CURDIR)/.venv/onedl $(BIN)/pytest $(TESTS)

# Such as test-python-3.15. uv takes that Python from the path, or else downloads it.
test-python-%: | $(UV)
	$(call test_in,.venv/python$*,$*,highest)

test-lowest: | $(UV)
	$(call test_in,.venv/lowest,$(VERSION),lowest-direct)

$(BIN)/uv: | $(INSTALLED)

# Its arguments are a folder, a Python, and which versions of the requirements to take.
define test_in
	$(UV) venv --clear --python $(2) $(1)
	$(UV) pip install --python $(1) --resolution $(3) -e '.[$(EXTRAS)]'
	@$(1)/bin/python -c 'import cv2' 2>/dev/null || \
		$(UV) pip install --python $(1) --reinstall --no-deps opencv-python-headless
	$(1)/bin/python -m pytest $(TESTS)
endef

gpu-check: install
	$(BIN)/python benchmarks/gpu_check.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
