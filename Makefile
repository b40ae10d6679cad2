# h5py and aedat have no build for 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
# The active `relume` conda environment if there is one, and otherwise a virtual environment made here.
VENV ?= $(if $(filter relume,$(notdir $(CONDA_PREFIX))),$(CONDA_PREFIX),.venv)
GPU_VENV ?= .venv-gpu
TORCH ?= torch==2.16.0
# Clear this for PyPI's own build of PyTorch, which on Linux is for CUDA.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
# Seconds. The model hub's client overflows on a wait of years, which an environment may ask for.
export HF_HUB_ETAG_TIMEOUT := 600

BIN := $(VENV)/bin
READY := $(VENV)/.relume-ready
NOTEBOOKS := $(patsubst notebooks/%.py,%.ipynb,$(sort $(wildcard notebooks/*.py)))
# Started first, so that no core is left with a long one at the end.
LONGEST := $(filter 10_% 11_% 17_%,$(NOTEBOOKS))
ASSIGNMENTS := $(patsubst notebooks/%.py,build/%/student,$(wildcard notebooks/assignments/*.py))
LIBRARY := $(shell find lib -name '*.py' -o -name '*.safetensors')
VIEWERS := build/lab/@jupyterlab/docmanager-extension
NETWORKS := fast between alone esl-x1 esl-x4 esl-small ista rcan gradient means \
	$(addprefix autoencoder-,general portraits faces bedrooms buildings)
JOBS ?= 2
STUDENT ?= student
ifdef RELUME_DATA
override RELUME_DATA := $(shell mkdir -p "$(RELUME_DATA)" && cd "$(RELUME_DATA)" && pwd)
export RELUME_DATA
endif

# Runs the notebook $< into $@ with the papermill options $1, and shows its log only if it fails.
execute = mkdir -p $(@D) && $(BIN)/jupytext -q --set-kernel python3 --to ipynb -o $@ $< && \
	{ $(BIN)/papermill $@ $@ --cwd notebooks --no-progress-bar $1 > $@.log 2>&1 || { cat $@.log; exit 1; }; }

.DELETE_ON_ERROR:
.PHONY: help figures test lint lab student study course slides assignments bench weights paper ALWAYS

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 14

# The notebooks run side by side, a thread each, which is quicker than one at a time on every core.
figures: build/downloads.txt ## write every table and figure into figures/: [JOBS=2]
	@OMP_NUM_THREADS=1 $(MAKE) -s -j$(JOBS) $(addprefix build/notebooks/,$(LONGEST) $(filter-out $(LONGEST),$(NOTEBOOKS)))
	@OMP_NUM_THREADS=1 $(BIN)/python tools/provenance.py build/downloads.txt > figures/provenance.json
	@echo "The figures are in figures/, and the executed notebooks in build/notebooks/."
	@if test -d figures/stand-ins && test -n "$$(find figures/stand-ins -type f)"; then \
		echo "These are stand-ins, because a download was out of reach:"; find figures/stand-ins -type f; fi

test: lint $(addprefix build/quick/,$(NOTEBOOKS)) ## lint, run every notebook at a small size, and run the tests
	rm -rf build/quick/course build/quick/slides
	$(BIN)/python tools/course.py build/quick build/quick/course
	$(BIN)/python tools/slides.py build/quick build/quick/slides
	$(BIN)/pytest -q

lint: $(READY) ## ruff, mypy and import-linter
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lab: $(READY) ## open the notebooks, with their solutions, in JupyterLab
	mkdir -p $(VIEWERS)
	echo '{"defaultViewers": {"python": "Jupytext Notebook"}}' > $(VIEWERS)/plugin.jupyterlab-settings
	JUPYTERLAB_SETTINGS_DIR="$$PWD/build/lab" $(BIN)/jupyter lab notebooks $(LAB)

student: $(READY) ## write a folder to hand out, of the notebooks without their solutions: [STUDENT=folder]
	$(BIN)/python tools/student.py "$(STUDENT)"

study: student ## open that folder in JupyterLab, to do the exercises
	$(BIN)/jupyter lab "$(STUDENT)" --LabApp.default_url=/lab/tree/01_start_here.ipynb $(LAB)

course: figures ## build a static site of the executed notebooks, in build/course/
	rm -rf build/course
	$(BIN)/python tools/course.py build/notebooks build/course
	@echo "Open build/course/index.html"

slides: figures ## make a deck of slides from each executed notebook, in build/slides/
	rm -rf build/slides
	$(BIN)/python tools/slides.py build/notebooks build/slides
	@echo "Open build/slides/index.html"

assignments: $(ASSIGNMENTS) ## write the graded assignments and their autograders, in build/assignments/

bench: $(READY) ## time what a user waits for, beside its peers: [PARTS="methods reading"]
	$(BIN)/pip install -q -e '.[bench]'
	PYTHONPATH=tests $(BIN)/python bench/run.py $(PARTS)

weights: $(READY) ## retrain what is shipped: PHOTOS=folder [TRAIN='--precision bf16']
	for network in pretrained $(NETWORKS); do \
		$(BIN)/relume train $$network "$(or $(PHOTOS),$(error name a folder with PHOTOS=))" $(TRAIN) || exit 1; done
	cp $(NETWORKS:%=runs/%.safetensors) lib/relume/networks/weights/

# This target needs a GPU, so it keeps an environment of its own with PyPI's build of PyTorch.
paper: ## train eSL-Net by the paper's own recipe: REDS=folder [SCALE=1]
	@: $(or $(REDS),$(error name a folder with REDS=))
	$(MAKE) VENV=$(GPU_VENV) TORCH_INDEX= $(GPU_VENV)/.relume-ready
	$(GPU_VENV)/bin/relume simulate "$(REDS)" runs/reds --threshold 0.35
	$(GPU_VENV)/bin/accelerate launch -m relume train esl-x$(or $(SCALE),4) runs/reds --paper --batch 8 $(TRAIN)

$(READY): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --retries 0 $(if $(TORCH_INDEX),--extra-index-url $(TORCH_INDEX)) '$(TORCH)'
	$(BIN)/pip install -q -e '.[notebooks,course,training,test]'
	touch $@

# Rewritten only when a download comes or goes, so that the notebooks rerun only then.
build/downloads.txt: ALWAYS | $(READY)
	@mkdir -p build && $(BIN)/python -m relume.media.downloads > $@.new
	@if cmp -s $@.new $@ && test -d figures/events -a -d figures/gradient; then rm $@.new; else mv $@.new $@; fi

build/notebooks/%.ipynb: notebooks/%.py $(LIBRARY) build/downloads.txt $(READY)
	@echo "Running $<"
	@$(call execute,-p out ../figures)

build/quick/%.ipynb: notebooks/%.py ALWAYS | $(READY)
	@echo "Running $< at a small size"
	@$(call execute,-p quick True -p out ../build/quick/figures)

# Otter runs the solutions against every test, hidden ones too, before it strips both from the students' notebook.
build/assignments/%/student: notebooks/assignments/%.py $(READY)
	rm -rf $(@D) && mkdir -p build/assignments
	$(BIN)/jupytext -q --to ipynb -o $(@D).ipynb $<
	$(BIN)/otter assign $(@D).ipynb $(@D) || { rm -rf $(@D); exit 1; }
	rm $(@D).ipynb
