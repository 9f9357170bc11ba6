# make mip: which of the installed MIP solvers has the best solution after one second.

.PHONY: mip
MIP := $(OUT)/mip
MIP_FILES_A_FAMILY ?= 16

mip: $(MIP)/report.html
	@asel-evaluate $(MIP)/predictions.csv --labels $(MIP)/labels.csv --by selector 2>&1 > /dev/null
	@echo 'Read the report: $<'

$(MIP)/instances.csv: $(CODE)
	$(call table,python -m experiments.mip_families $(@D)/instances --count $(MIP_FILES_A_FAMILY))
$(MIP)/%: SOLVE = --portfolio mip --limit 1
$(MIP)/%: FEATURIZE = --portfolio mip
$(eval $(call study,$(MIP),--selectors single_best majority forest blend --repeats 5 $(DETAILS)))
