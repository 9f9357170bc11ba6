# Every ASlib scenario in $(DATA)/aslib, on its own folds.

.PHONY: aslib
ASLIB := $(OUT)/aslib
SEED ?= 1
SCENARIOS ?= $(shell ls "$(DATA)/aslib" 2> /dev/null)

aslib: $(ASLIB)/results.md

define scenario
$1/runs.csv $1/features.csv $1/folds.csv: $(CODE)
	$$(call table,asel-import $$(basename $$(@F)) "$(DATA)/aslib/$(notdir $1)")
$1/predictions.csv: $1/folds.csv
$(call study,$1,--splits $1/folds.csv --seed $(SEED) --selectors single_best blend $$(SCHEDULES))
endef
# Schedules need a time limit, which the scenarios of solution quality lack.
SCHEDULES = $(if $(shell sed -n '2{/,time,/p;q;}' $(@D)/labels.csv),static_schedule blend+schedule)
$(foreach name,$(SCENARIOS),$(eval $(call scenario,$(ASLIB)/$(name))))

$(ASLIB)/results.md: $(SCENARIOS:%=$(ASLIB)/%/report.html)
	$(call needs,aslib)
	$(call table,python -m experiments.results aslib $(^D))
	@cat $@
