PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-onedl lint

install: $(INSTALLED)

$(INSTALLED): setup.cfg $(wildcard requirements/*.txt)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev,analysis,generation,raw]'
	@# mmengine pulls in the OpenCV build that needs libGL, which servers and containers lack.
	@$(BIN)/python -c 'import cv2' 2>/dev/null || \
		$(BIN)/pip install --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: install
	$(BIN)/focus-mm demo

test: install
	$(BIN)/pytest

# The fork has upstream's import names, so it goes in a folder that comes first on the path.
test-onedl: install
	$(BIN)/pip install --no-deps --upgrade --target .venv/onedl -r requirements/onedl.txt
	PYTHONPATH=$(CURDIR)/.venv/onedl $(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
