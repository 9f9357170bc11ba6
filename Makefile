# make all    every stage for both problems, on generated instances, into $(OUT)
# make test   ruff, mypy and pytest
# make sat | mip   a study of the installed SAT or MIP solvers, on generated files
# make data   download the public benchmarks into $(DATA)
# make paper-tsp | paper-vrptw | aslib   the experiments on those (experiments/*.mk)
# make models | model-scores | bench     rebuild the shipped models; score them; time everything beside its peers

PYTHON ?= python3
VENV ?= .venv
# Pinned, because a bare "torch" pulls gigabytes of CUDA libraries.
TORCH ?= torch==2.13.0
DATA ?= data
OUT ?= out
JOBS ?= 2

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all test data bench clean

export PATH := $(if $(filter /%,$(VENV)),,$(CURDIR)/)$(VENV)/bin:$(PATH)
INSTALLED := $(VENV)/installed
CODE := $(INSTALLED) Makefile $(wildcard experiments/*.*) $(shell find asel bin -name '*.py' -o -name '*.css')

all: $(OUT)/summary.txt

$(INSTALLED): setup.cfg pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet '$(TORCH)'
	$(VENV)/bin/python -m pip install --quiet --editable '.[attention,aslib,cluster,report,test]'
	touch $@

test: $(INSTALLED)
	ruff check .
	ruff format --check .
	mypy
	pytest --numprocesses $(JOBS)

data: $(INSTALLED)
	python -m experiments.download data/sources.csv "$(DATA)" $(MIRROR)

bench: $(INSTALLED)
	$(call needs,tsplib)
	$(call needs,solomon)
	$(call needs,vrptw-1000)
	$(VENV)/bin/python -m pip install --quiet --requirement bench/requirements.txt
	@g++ -E -x c++ - <<< '#include <lemon/core.h>' &> /dev/null || { apt-get update && apt-get install -y g++ liblemon-dev; } \
	  || { echo 'make bench needs g++ and LEMON: sudo apt-get install g++ liblemon-dev' >&2; exit 2; }
	python -m bench "$(DATA)" $(OUT)/bench $(ONLY)

clean:
	rm -rf $(OUT)/{summary.txt,tsp,vrptw,sat,mip,paper-tsp,paper-vrptw,aslib,models,model-scores,bench}

include experiments/stages.mk

# make all

SCALE ?= 1
scaled = $(shell expr $1 \* $(SCALE))
CONSTRUCTIONS := nearest_neighbor greedy insertion christofides

$(OUT)/tsp/instances.csv: $(CODE)
	$(call table,asel-generate tsp --seed 1 --families uniform blobs drilling noisy_matrix high_dimensional random clustered \
	  --count $(call scaled,280) --sizes 30 50 80 130 200 --dir $(@D)/instances)
$(OUT)/tsp/%: SOLVE = --algorithms $(CONSTRUCTIONS) lk --solutions $(@D)/solutions
$(OUT)/tsp/%: LABEL = --algorithms $(CONSTRUCTIONS)
$(eval $(call study,$(OUT)/tsp,--selectors single_best majority rule:by=type logistic forest xgboost blend+adaptive \
  $(DETAILS)))

$(OUT)/vrptw/instances.csv: $(CODE)
	$(call table,asel-generate vrptw --seed 1 --count $(call scaled,180) --sizes 25 50 100 --dir $(@D)/instances)
$(OUT)/vrptw/%: SOLVE = --repetitions 10 --solutions $(@D)/solutions
$(eval $(call study,$(OUT)/vrptw,--selectors single_best majority logistic svm attention:epochs=200 blend $(DETAILS)))

$(OUT)/summary.txt: $(OUT)/tsp/report.html $(OUT)/vrptw/report.html
	@for study in $(^D); do \
	  printf '\n%s\n' "$$study"; \
	  asel-evaluate $$study/predictions.csv --labels $$study/labels.csv --by selector 2>&1 > /dev/null; \
	done > $@.part
	@printf '\nRead the reports: %s and %s\n' $^ >> $@.part
	@mv $@.part $@ && cat $@

include experiments/paper_tsp.mk experiments/paper_vrptw.mk experiments/aslib.mk experiments/models.mk experiments/mip.mk experiments/sat.mk
