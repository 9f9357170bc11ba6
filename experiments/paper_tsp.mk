# The TSP paper, twice: from the authors' own table, and from our runs on their files and families.

.PHONY: paper-tsp
PAPER_TSP := $(OUT)/paper-tsp
TSP_SOURCES := $(PAPER_TSP)/authors $(PAPER_TSP)/ours
TSP_STUDIES := protocol-a protocol-b oracle families tsplib
COMMA := ,
TSP_TABLE = "$(DATA)/tsp-paper/dataset.csv"
STAGE_1 := --selectors majority single_best rule:by=type logistic forest xgboost
STAGE_2 := --selectors forest+quantile forest+conformal xgboost+quantile xgboost+conformal --holdout 0.2 --repeats 30

paper-tsp: $(PAPER_TSP)/results.md

$(PAPER_TSP)/authors/runs.csv $(PAPER_TSP)/authors/features.csv: $(CODE)
	$(call needs,tsp-paper)
	$(call table,python -m experiments.tsp_authors $(basename $(@F)) $(TSP_TABLE))

$(PAPER_TSP)/ours/tsplib.csv: $(CODE)
	$(call needs,tsplib)
	$(call table,asel-import instances "$(DATA)"/tsplib/*.tsp --family tsplib --references "$(DATA)"/tsplib/solutions \
	  --max-size 6000 | python -m experiments.tsp_authors named $(TSP_TABLE))
$(PAPER_TSP)/ours/instances.csv: $(PAPER_TSP)/ours/tsplib.csv
	$(call table,(cat $<; asel-generate tsp --seed 1 --families random clustered christofides_hard --count 55 \
	  --dir $(@D)/files | sed 1d))
$(PAPER_TSP)/ours/%: SOLVE = --limit 600 --algorithms $(CONSTRUCTIONS) lk
$(PAPER_TSP)/ours/%: FEATURIZE = --set paper

$(TSP_SOURCES:=/labels.csv): %/labels.csv: %/runs.csv
	$(call table,asel-label $< --algorithms $(CONSTRUCTIONS) | python -m experiments.tsp_authors known-gaps -)

define tsp_studies
$$(eval $$(call study,$1/protocol-a,$(STAGE_1) --repeats 10 $$(DETAILS),$1))
$$(eval $$(call study,$1/protocol-b,$(STAGE_2) $$(DETAILS),$1))
$$(eval $$(call study,$1/oracle,$(STAGE_2) --oracle,$1))
$$(eval $$(call study,$1/families,$(STAGE_1) --leave-out family,$1))
$$(eval $$(call study,$1/tsplib,$(STAGE_1) --repeats 3))
$1/protocol-b/%: TEST = --metrics gap_mae_pct gap_r2_log width_median_pct coverage accuracy
$1/oracle/%: TEST = --metrics gap_mae_pct
$1/tsplib/labels.csv: $1/labels.csv
	$$(call table,grep -e ^instance -e '$$(COMMA)tsplib$$(COMMA)' $$<)
$1/tsplib/features.csv: $1/features.csv
	$$(call table,cat $$<)
$1/ablation.csv $1/probe.csv: $1/labels.csv $1/features.csv
	$$(call table,python -m experiments.tsp_diagnostics $$(basename $$(@F)) $1 --jobs $$(JOBS))
endef
$(foreach source,$(TSP_SOURCES),$(eval $(call tsp_studies,$(source))))

$(PAPER_TSP)/ours/invariance.csv $(PAPER_TSP)/ours/timing.csv: $(PAPER_TSP)/ours/protocol-b/tests.csv
	$(call table,python -m experiments.tsp_diagnostics $(basename $(@F)) $(@D))

$(PAPER_TSP)/results.md: $(foreach source,$(TSP_SOURCES),$(TSP_STUDIES:%=$(source)/%/report.html) \
                           $(source)/ablation.csv $(source)/probe.csv) $(PAPER_TSP)/ours/invariance.csv $(PAPER_TSP)/ours/timing.csv
	$(call table,python -m experiments.results tsp $(@D))
	@cat $@
