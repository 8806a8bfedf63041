PYTHON ?= python3
BIN := .venv/bin
TREE ?= build/tree

.PHONY: install validator demo test lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/bodysmith augment --preset quick --out demo/run
	$(BIN)/bodysmith generate demo/run -n 16 --out demo/bodies --overwrite

# The Khronos validator judges exported GLB files. Without npm, that one test is skipped.
validator: $(if $(shell command -v npm),tests/node_modules/gltf-validator)

tests/node_modules/gltf-validator: tests/package.json
	npm install --prefix tests --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

test: install validator
	$(BIN)/pytest

# mypy and import-linter cannot follow setuptools' package-dir, so they read a copy laid out as installed.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TREE)/bodysmith && mkdir -p $(TREE)
	cp -Rp src/bodysmith $(TREE) && cp -Rp actors pipelines tune_configs $(TREE)/bodysmith
	cd $(TREE) && "$(CURDIR)/$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" bodysmith
	cd $(TREE) && "$(CURDIR)/$(BIN)/lint-imports" --config "$(CURDIR)/pyproject.toml"
