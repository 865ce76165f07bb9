PYTHON ?= python3
FLOOR_OPENAI = 1.109.1

.PHONY: demo test quick checklist lint real-servers

demo: .venv/.installed
	.venv/bin/to-responses migrate examples/helpdesk

# Tests start the command often, so it gets its bytecode even where PYTHONDONTWRITEBYTECODE is set.
test: .venv/.installed-dev .venv-floor/.installed
	.venv/bin/python -m compileall -q codemods cli
	TO_RESPONSES_FLOOR_PYTHON="$(CURDIR)/.venv-floor/bin/python" .venv/bin/python -m pytest -n auto --dist loadgroup $(ARGS)

# The analysis, and each fixture's verdict and output. No fixture is run.
quick: .venv/.installed-dev
	.venv/bin/python -m pytest -n auto --dist loadgroup tests/python tests/test_fixtures.py \
		-k 'not (original_works or behaviour_is_kept)' $(ARGS)

# Each fixture in every scenario that applies to it, under the switch, and mutated. `make test` leaves these out.
checklist: .venv/.installed-dev
	.venv/bin/python -m pytest -n auto --dist loadgroup -m checklist $(ARGS)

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

# Ollama, llama-server and the LiteLLM proxy on loopback, with a small model. It needs micromamba and 3 GB of disk.
SERVERS ?= .real-servers
CONDA_CREATE = micromamba create --quiet --yes --override-channels --channel conda-forge --prefix

real-servers: .venv/.installed-dev $(addprefix $(SERVERS)/,ollama/bin/ollama llama.cpp/bin/llama-server model/model.safetensors)
	PYTHONPATH=tests .venv/bin/python -m real_servers $(SERVERS) $(ARGS)

# Each has an environment of its own, since their builds of ggml clash.
$(SERVERS)/ollama/bin/ollama:
	$(CONDA_CREATE) $(abspath $(SERVERS))/ollama 'ollama=0.24.0=cpu*'

$(SERVERS)/llama.cpp/bin/llama-server:
	$(CONDA_CREATE) $(abspath $(SERVERS))/llama.cpp 'llama.cpp=9222=cpu*'

$(SERVERS)/litellm/.installed: $(SERVERS)/litellm/pyvenv.cfg
	$(PIP_INSTALL) 'litellm[proxy]==1.108.22' huggingface_hub
	@touch $@

$(SERVERS)/model/model.safetensors: | $(SERVERS)/litellm/.installed
	HF_HUB_DISABLE_TELEMETRY=1 $(SERVERS)/litellm/bin/hf download HuggingFaceTB/SmolLM2-135M-Instruct --quiet \
		--local-dir $(@D) config.json generation_config.json model.safetensors special_tokens_map.json \
		tokenizer.json tokenizer_config.json vocab.json merges.txt
