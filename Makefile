PYTHON ?= python3
FLOOR_OPENAI = 1.109.1

.PHONY: demo test lint

demo: .venv/.installed
	.venv/bin/to-responses migrate examples/helpdesk

test: .venv/.installed-dev .venv-floor/.installed
	TO_RESPONSES_FLOOR_PYTHON="$(CURDIR)/.venv-floor/bin/python" .venv/bin/python -m pytest -n auto $(ARGS)

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# The .gitignore keeps git, ruff and to-responses out of the environment.
%/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $* || { rm -f $@; exit 1; }
	@echo '*' > $*/.gitignore

PIP_INSTALL = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check

.venv/.installed: .venv/pyvenv.cfg pyproject.toml
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/.installed-dev: .venv/pyvenv.cfg pyproject.toml
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed

# The oldest SDK that migrated code supports. Tests run the code that the tool writes on it.
.venv-floor/.installed: .venv-floor/pyvenv.cfg Makefile
	$(PIP_INSTALL) openai==$(FLOOR_OPENAI)
	@touch $@
