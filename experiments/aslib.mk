# Every ASlib scenario in $(DATA)/aslib and $(DATA)/aslib-more, on its own folds.

.PHONY: aslib
SEED ?= 1
CORES ?= 1
AVAILABLE := $(shell cd "$(DATA)" 2> /dev/null && ls -d aslib/* aslib-more/* 2> /dev/null)
SCENARIOS ?= $(notdir $(AVAILABLE))
CHOSEN := $(filter $(addprefix %/,$(SCENARIOS)),$(AVAILABLE))

aslib: $(OUT)/aslib/results.md

define scenario
$(OUT)/$1/runs.csv $(OUT)/$1/features.csv $(OUT)/$1/folds.csv: $(CODE)
	$$(call table,asel-import $$(basename $$(@F)) "$(DATA)/$1")
$(OUT)/$1/predictions.csv: $(OUT)/$1/folds.csv
$(call study,$(OUT)/$1,--splits $(OUT)/$1/folds.csv --seed $(SEED) --cores $(CORES) \
  --selectors single_best blend $$(SCHEDULES))
endef
# Schedules need a time limit, which the scenarios of solution quality lack.
SCHEDULES = $(if $(shell sed -n '2{/,time,/p;q;}' $(@D)/labels.csv),static_schedule blend+schedule)
$(foreach path,$(CHOSEN),$(eval $(call scenario,$(path))))

$(OUT)/aslib/results.md: $(CHOSEN:%=$(OUT)/%/report.html)
	$(call needs,aslib)
	$(call table,python -m experiments.results aslib $(^D))
	@cat $@
