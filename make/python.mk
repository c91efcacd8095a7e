LANGUAGES := $(LANGUAGES),python
LINT_TARGETS += lint-python

PYTHON ?= python3
VENV := .tools/python
WHEEL := bin/pulumi_k8spolicy-$(VERSION)-py3-none-any.whl

.PHONY: python-tools python-runner wheel lint-python

python-tools: $(VENV)/.tools-installed
wheel: $(WHEEL) ## Build the Python SDK's wheel into bin/
python-runner: $(VENV)/.sdk-installed

$(VENV)/.tools-installed: tests/runners/python/requirements.txt
	@echo "==> Installing the Python packages"
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(WHEEL): $(shell find sdk/python -type f) | python-tools
	scripts/build-wheel.sh sdk/python bin

$(VENV)/.sdk-installed: $(WHEEL)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --force-reinstall $<
	@touch $@

lint-python: python-runner
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict examples/python tests/runners/python scripts/*.py
