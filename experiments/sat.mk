# make sat: which of the installed SAT solvers is fastest, and then how fast asel-run really is on new files.

.PHONY: sat
SAT := $(OUT)/sat
SAT_LIMIT ?= 3
SAT_FILES_A_FAMILY ?= 16
SAT_NEW_FILES_A_FAMILY ?= 4
# Longer, so that start-up is small beside it and few files are beyond every solver. Only two commands run there.
SAT_NEW_LIMIT ?= 60

sat: $(SAT)/results.md
	@cat $<
	@echo 'Read the report: $(SAT)/report.html'

$(SAT)/instances.csv: $(CODE)
	$(call table,python -m experiments.cnf_families $(@D)/instances --count $(SAT_FILES_A_FAMILY))
$(SAT)/%: SOLVE = --portfolio sat --clock cpu --limit $(SAT_LIMIT)
$(SAT)/%: FEATURIZE = --portfolio sat
$(SAT)/%: EVALUATE = --features $(SAT)/features.csv
$(eval $(call study,$(SAT),--selectors single_best static_schedule blend blend+schedule --repeats 5 $(DETAILS)))

$(SAT)/model.npz: $(SAT)/labels.csv $(SAT)/features.csv
	asel-train $< --features $(word 2,$^) --save $@

$(SAT)/single_best.txt: $(SAT)/labels.csv
	$(call table,python -m experiments.single_best $<)

# asel-run is timed as one more solver, from outside, so that its start-up counts. Both it and the study's best solver
# get the wall clock and the machine to themselves.
$(SAT)/new/instances.csv: $(CODE)
	$(call table,python -m experiments.cnf_families $(@D)/instances --count $(SAT_NEW_FILES_A_FAMILY) --seed 2)
$(SAT)/new/runs.csv: $(SAT)/new/instances.csv $(SAT)/model.npz $(SAT)/single_best.txt | $(SAT)/report.html
	$(call table,asel-solve $< --portfolio sat --clock wall --limit $(SAT_NEW_LIMIT) --jobs 1 --ok-status 10 20 30 \
	  --command 'asel-run=asel-run {path} --portfolio sat --model $(SAT)/model.npz --limit $(SAT_NEW_LIMIT)' \
	  --algorithms $(shell cat $(SAT)/single_best.txt))

$(SAT)/results.md: $(SAT)/report.html $(SAT)/new/labels.csv
	$(call table,python -m experiments.results sat $(@D))
