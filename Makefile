# Works in the active conda or virtual environment; with none, it makes .venv on the Python of
# .python-version, the newest that Ray is built for. A torch that is already installed is kept.

NEWEST := $(shell cat "$(dir $(MAKEFILE_LIST)).python-version")
PYTHON_VERSION := $(NEWEST)
ACTIVE := $(or $(VIRTUAL_ENV),$(CONDA_PREFIX))
PREFIX := $(or $(ACTIVE),$(CURDIR)/.venv)
PYTHON := "$(PREFIX)/bin/python"
MINUTES := 2
DEMO := --set GENERATED_MAPS=40,2,4 --set SAVE_IMG_GAP=0

# The environment's version of Python, if that will not do.
UNFIT = $(shell $(PYTHON) -c 'import sys; v = sys.version_info[:2]; \
	(3, 10) <= v <= tuple(map(int, "$(NEWEST)".split("."))) or print(*v, sep=".")' 2> /dev/null)
REMEDY = $(if $(ACTIVE),deactivate it,remove it), and make builds an environment on $(NEWEST)

# pip compiles nothing, so what is imported must be kept, or every command compiles torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint sanitize

setup:
	$(if $(UNFIT),$(error $(PREFIX) has Python $(UNFIT), but Ray needs 3.10 to $(NEWEST): $(REMEDY)))
	@test -x $(PYTHON) || scripts/new_venv.sh "$(PREFIX)" $(PYTHON_VERSION)
	@$(PYTHON) scripts/constraints.py > "$(PREFIX)/zlr-constraints.txt"
	$(PYTHON) -m pip install --quiet --no-compile --constraint "$(PREFIX)/zlr-constraints.txt" \
		-r requires.txt -r requires-dev.txt
	$(PYTHON) setup.py --quiet build_ext --inplace

demo: setup
	$(PYTHON) -m learner.train --profile compact --maps rooms/train --minutes $(MINUTES) --out demo $(DEMO) \
		--set NUM_META_AGENT=0 --set CURRICULUM=False --set BATCH_SIZE=48
	cp "$$(ls -d demo/checkpoint/*/ | tail -n 1)policy.safetensors" demo/just-trained.safetensors
	$(PYTHON) -m learner.evaluate --maps rooms/test --seeds 2 --out demo/results --overwrite $(DEMO) \
		--policy nearest random utility coordinated tour demo/just-trained.safetensors pretrained
	$(PYTHON) -m learner.evaluate --maps rooms/test --limit 1 --out demo/episode --overwrite $(DEMO) \
		--policy pretrained --gifs > /dev/null
	@echo "GIF: $$(ls demo/episode/gifs/global/*.gif)"

test: setup
	OMP_NUM_THREADS=1 $(PYTHON) -m pytest -n logical --maxprocesses 8 --dist worksteal -p no:benchmark

lint: setup
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

# The simulator's tests on kernels built with gcc's AddressSanitizer, in a copy of the tree.
sanitize: setup
	rm -rf build/sanitized && mkdir -p build/sanitized
	cp -r core_sim learner viz tests *.py *.txt *.md pyproject.toml build/sanitized
	cd build/sanitized && CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address \
		$(PYTHON) setup.py --quiet build_ext --inplace --force
	cd build/sanitized && PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(PYTHON) -m pytest tests/kernels tests/simulator tests/arena/test_rules.py \
		--ignore tests/simulator/test_aec.py
