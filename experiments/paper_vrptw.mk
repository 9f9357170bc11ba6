# The VRPTW paper: its own split with tuning, and a repeated cross-validation that keeps each Solomon file together.

.PHONY: paper-vrptw
PAPER_VRPTW := $(OUT)/paper-vrptw
# The paper's budget is TRIALS=333. An interrupted search resumes.
TRIALS ?= 40
REPEATS ?= 5
VRPTW_LEARNERS := svm knn tree mlp logistic:preset=vrptw
PAPER_SPLIT := $(PAPER_VRPTW)/paper-split-$(TRIALS)-trials
GROUPED := $(PAPER_VRPTW)/grouped-$(REPEATS)-repeats

paper-vrptw: $(PAPER_VRPTW)/results-$(TRIALS)-$(REPEATS).md

$(PAPER_VRPTW)/instances.csv: $(CODE)
	$(call needs,solomon)
	$(call table,asel-import instances "$(DATA)"/solomon/*.txt --customers 25 50 100 --dir $(@D)/files)
$(PAPER_VRPTW)/%: SOLVE = --repetitions 30
$(PAPER_VRPTW)/%: FEATURIZE = --set paper

$(eval $(call study,$(PAPER_SPLIT),--selectors attention $(VRPTW_LEARNERS) --holdout 0.142 --group none \
  --tune $(TRIALS) $(DETAILS),$(PAPER_VRPTW)))
$(PAPER_SPLIT)/%: EVALUATE = --by instance
$(PAPER_SPLIT)/%: TEST = --metrics correct --correction bonferroni

$(eval $(call study,$(GROUPED),--selectors majority single_best attention attention_tokens $(VRPTW_LEARNERS) blend \
  --repeats $(REPEATS) $(DETAILS),$(PAPER_VRPTW)))

$(PAPER_VRPTW)/results-$(TRIALS)-$(REPEATS).md: $(PAPER_SPLIT)/report.html $(GROUPED)/report.html
	$(call table,python -m experiments.results vrptw $(^D))
	@cat $@
