.DEFAULT_GOAL := help

VENV ?= .venv
# The first Python that is new enough and really runs.
PYTHON ?= $(shell for python in python3 python3.12 python3.11 python3.13; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

# These travel unexpanded in the environment, so neither make nor a shell reads them as code.
USER_TEXT := PRESET RUN_DIR ARGS TPU ZONE TYPE SPOT DEADLINE YES DRY_RUN
$(foreach name,$(USER_TEXT),$(eval override $(name) := $$(value $(name))))
export $(USER_TEXT)

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
LAUNCHER = $(or $(PYTHON),python3) -m tpu
ZERO := $(BIN)/python -m tpu here $(BIN)/zero
# Installs the extra that the machine's NVIDIA driver allows, if it has one.
INSTALL_FOR_GPU = extra=$$($(BIN)/python -m tpu gpu-extra) && done=$(VENV)/.installed-$$extra \
	&& { test -z "$$extra" -o $$done -nt $(VENV)/.installed \
	|| { echo "Installing $$extra for the GPU, which takes gigabytes." && $(INSTALL) ".[$$extra]" && touch $$done; }; }
# JAX_PLATFORMS makes a TPU that won't start an error, where JAX would use the CPU.
# With TPU_SKIP_MDS_QUERY, the hosts of a pod wouldn't find each other.
ON_TPU := env -u TPU_SKIP_MDS_QUERY JAX_PLATFORMS=tpu,cpu

.PHONY: help train prove tpu-train tpu-smoke tpu-status tpu-logs tpu-delete require-tpu
.PHONY: test test-slow lint benchmark benchmark-search benchmark-selfplay
.PHONY: check-rules check-kills check-tpu check-lowering install

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-19s %s\n", $$1, $$2 }' Makefile
	@echo 'Training takes PRESET, RUN_DIR and ARGS: make train PRESET=smoke ARGS="--minutes 1"'
	@echo 'A named TPU takes TPU, ZONE, TYPE, SPOT, DEADLINE, YES and DRY_RUN: see docs/launching.md'

train: $(VENV)/.installed ## Train on this machine's GPUs, or for an hour on its CPU, or resume
	@$(INSTALL_FOR_GPU)
	@$(BIN)/python -m tpu train-here $(BIN)/zero

prove: $(VENV)/.installed ## Check and time this machine's GPUs, and write what was found to a file
	@$(INSTALL_FOR_GPU)
	@$(INSTALL) '.[prove]'
	@$(BIN)/python -m tpu prove-here $(BIN)/zero

tpu-train: ## Install and train, or resume: on this TPU VM, or on a new TPU that you name
tpu-smoke: ## Compare a TPU's results with the CPU's: on this TPU VM, or on a new TPU that you name
ifeq ($(TPU)$(filter-out 0,$(DRY_RUN)),)
tpu-train: $(VENV)/.installed-tpu
	@$(ON_TPU) $(ZERO) train --preset "$${PRESET:-tpu-9x9}" --run-dir "$${RUN_DIR:-runs/$${PRESET:-tpu-9x9}}"
tpu-smoke: $(VENV)/.installed-tpu
	@$(ON_TPU) $(ZERO) tpu-smoke
else
tpu-train tpu-smoke:
	@$(LAUNCHER) $(@:tpu-%=%)
endif

tpu-status: ## Show the state of the TPU that you name, and of its workers
	@$(LAUNCHER) status

tpu-logs: ## Show the end of each worker's log
	@$(LAUNCHER) logs

tpu-delete: ## Save the run and the logs, and delete the TPU
	@$(LAUNCHER) delete

# Compiling is most of the tests' time, so they skip the last optimisations and share two cores.
PYTEST := JAX_DISABLE_MOST_OPTIMIZATIONS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

test: $(VENV)/.installed-dev ## Run the tests for every change
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: $(VENV)/.installed-dev ## Run the long end-to-end tests
	$(PYTEST) -m slow $(ARGS)

lint: $(VENV)/.installed-dev ## Check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.installed-dev ## Time the rules beside pgx's
	$(BIN)/python experiments/beside_pgx/rules.py

benchmark-search: $(VENV)/.installed-dev ## Time the search beside pgx with stock mctx
	$(BIN)/python experiments/beside_pgx/deep_search.py

benchmark-selfplay: $(VENV)/.installed-dev ## Time self-play beside pgx with stock mctx
	$(BIN)/python experiments/beside_pgx/self_play.py

check-tpu: $(VENV)/.installed-dev ## Compile the large presets for TPUs, with no TPU attached
	$(INSTALL) '.[tpu]'
	$(BIN)/pytest -s tests/diagnostics/check_tpu_presets.py

check-lowering: $(VENV)/.installed ## Lower the large presets for a TPU and a GPU, with neither attached
	$(BIN)/python -m zero.diagnostics.lowering

check-rules: $(VENV)/.installed-dev ## Compare 100,000 positions with GNU Go
	$(BIN)/pytest -s tests/go/test_against_gnugo.py --gnugo-positions 100000

check-kills: $(VENV)/.installed-dev ## Kill and resume a run 30 times
	$(BIN)/pytest tests/run/test_interruptions.py -k sigkill --kills 30

install: $(VENV)/.installed ## Only set up .venv, with the pinned versions

$(BIN)/pip:
	@test -n '$(PYTHON)' || { echo 'Zero needs Python 3.11 or newer; name it with PYTHON=' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) '.[web]'
	@touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-tpu: setup.cfg constraints.txt | require-tpu
	test -x $(BIN)/pip || bash tpu/create-venv.sh $(VENV) $(PYTHON)
	$(INSTALL) '.[tpu,web]'
	@touch $@ $(VENV)/.installed

# Up to v4 the chips are /dev/accel0 and so on; later ones are numbered VFIO groups.
TPU_DEVICES ?= /dev/accel[0-9]* /dev/vfio/[0-9]*
require-tpu:
	@test -n '$(wildcard $(TPU_DEVICES))' || { \
		echo 'This machine has no TPU. Use `make train`, or name one to create: add TPU=zero' \
		'ZONE=us-west4-a TYPE=v5e-4 RUN_DIR=gs://BUCKET/RUN' >&2; exit 1; }
