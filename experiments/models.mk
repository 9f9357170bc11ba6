# The shipped models, from generated instances only, and their scores on the public benchmarks.

.PHONY: models model-scores
MODELS := $(OUT)/models
MODEL_SCORES := $(OUT)/model-scores
SHIP ?= tsp vrptw tsp-effort vrptw-effort

PLANAR := uniform blobs grid drilling heavy_tailed
MATRICES := random_matrix clustered_matrix sparse_matrix noisy_matrix high_dimensional
BROAD := $(PLANAR) geographic $(MATRICES)
TOWNS := $(foreach places,clustered random mixed,$(places)_short $(places)_long)
REGIONS := $(addprefix wide_,$(TOWNS))
ANNEALERS := sa_2opt sa_oropt sa_geni
EFFORTS_tsp := $(addprefix lk:effort=,0.1 0.3 0.7 1.5 3.5 8)
EFFORTS_vrptw := $(addprefix sa_ruin:effort=,10 25 60 150 400 1000 2500)

# These two learn from families so unlike that their single best is a poor choice to fall back on.
SHIPPED_tsp := blend:trees=100:leaf=5:cautious=0+adaptive
SHIPPED_vrptw := blend:trees=75:leaf=12:cautious=0+adaptive
SHIPPED_tsp-effort := blend:trees=50:leaf=10+conformal --level 0.95
SHIPPED_vrptw-effort := blend:trees=50:leaf=10+conformal --level 0.95

models: $(SHIP:%=$(MODELS)/%/model.npz)
	for name in $(SHIP); do cp $(MODELS)/$$name/model.npz asel/models/$$name.part; \
	  mv asel/models/$$name.part asel/models/$$name.npz; done

$(MODELS)/%/model.npz: $(MODELS)/%/labels.csv $(MODELS)/%/features.csv
	asel-train $< --features $(word 2,$^) --selectors $(SHIPPED_$*) --save $@

# Seed 1 is not asel-generate's default, so that the instances which users generate are new to the models.
generate_tsp = asel-generate tsp --seed 1 --dir $(@D)/files --jobs $(JOBS)
generate_vrptw = asel-generate vrptw --seed 1 --dir $(@D)/files --jobs $(JOBS)

$(MODELS)/tsp/instances.csv: $(CODE)
	$(call table,($(generate_tsp) --families $(BROAD) --count 4400; \
	  $(generate_tsp) --families random clustered christofides_hard --count 165 | sed 1d))
$(MODELS)/tsp/%: SOLVE = --algorithms $(CONSTRUCTIONS) lk
$(MODELS)/tsp/%: LABEL = --algorithms $(CONSTRUCTIONS)

$(MODELS)/vrptw/instances.csv: $(CODE)
	$(call table,($(generate_vrptw) --families $(TOWNS) --count 2016; \
	  $(generate_vrptw) --families $(REGIONS) --count 3240 | sed 1d))
$(MODELS)/vrptw/%: SOLVE = --repetitions 10
$(MODELS)/vrptw/%: REFERENCE = sa_ruin:effort=25

$(MODELS)/tsp-effort/instances.csv: $(CODE)
	$(call table,($(generate_tsp) --families $(PLANAR) --count 750; \
	  $(generate_tsp) --families geographic $(MATRICES) one_way --count 490 | sed 1d))
$(MODELS)/tsp-effort/%: REFERENCE = lk:effort=24

$(MODELS)/vrptw-effort/instances.csv: $(CODE)
	$(call table,($(generate_vrptw) --families $(TOWNS) --sizes 25 50 75 100 140 --count 240; \
	  $(generate_vrptw) --families $(TOWNS) $(REGIONS) --sizes 30 45 60 --count 360 | sed 1d; \
	  $(generate_vrptw) --families $(REGIONS) --sizes 100 200 300 400 --count 72 | sed 1d; \
	  $(generate_vrptw) --families $(REGIONS) --sizes 600 1000 --count 36 | sed 1d))
$(MODELS)/vrptw-effort/% $(MODEL_SCORES)/vrptw-effort/%: REFERENCE = sa_ruin:effort=8000

# Gaps are measured from one long run with a seed of its own, on each instance that has no best known value.
$(OUT)/%/references.csv: $(OUT)/%/instances.csv
	$(call resumable,grep -v 'best_known\s*$$' $< | asel-solve --algorithms $(REFERENCE) --seed 2)

# $(eval $(call referenced,FOLDER,ALGORITHMS)): their labels, with gaps from the references.
define referenced
$1/labels.csv: $1/references.csv
$1/%: LABEL = $1/references.csv --algorithms $2
endef
# $(eval $(call efforts,FOLDER,PROBLEM)): one run of each effort, since a ceiling is for one run.
define efforts
$1/%: SOLVE = --algorithms $(EFFORTS_$2) --clock cpu
$1/%: FEATURIZE = --set quick
endef
$(eval $(call referenced,$(MODELS)/vrptw,$(ANNEALERS)))
$(foreach problem,tsp vrptw,$(eval $(call referenced,$(MODELS)/$(problem)-effort,$(EFFORTS_$(problem)))))
$(foreach folder,$(MODELS) $(MODEL_SCORES),$(foreach problem,tsp vrptw,\
  $(eval $(call efforts,$(folder)/$(problem)-effort,$(problem)))))

model-scores: $(MODEL_SCORES)/results.md

solomon = asel-import instances "$(DATA)"/solomon/*.txt --dir $(@D)/files
homberger = asel-import instances "$(DATA)"/vrptw-1000/*.vrp --dir $(@D)/files

$(MODEL_SCORES)/tsp/instances.csv $(MODEL_SCORES)/tsp-effort/instances.csv: $(CODE)
	$(call needs,tsplib)
	$(call table,asel-import instances "$(DATA)"/tsplib/*.tsp --max-size 6000 --references "$(DATA)"/tsplib/solutions)
$(MODEL_SCORES)/tsp/labels.csv: $(MODEL_SCORES)/tsp/runs.csv
	$(call table,asel-label $< | python -m experiments.tsp_authors known-gaps -)

$(MODEL_SCORES)/vrptw/instances.csv: $(CODE)
	$(call needs,solomon)
	$(call table,$(solomon) --customers 25 50 100)
$(MODEL_SCORES)/vrptw.%/instances.csv: $(CODE)
	$(call needs,vrptw-1000)
	$(call table,$(homberger) --customers $*)
ANNEALED := $(addprefix $(MODEL_SCORES)/,vrptw vrptw.200 vrptw.400)
$(ANNEALED:=/%): SOLVE = --repetitions 30
$(ANNEALED:=/%): REFERENCE = sa_ruin:effort=150
$(foreach folder,$(ANNEALED),$(eval $(call referenced,$(folder),$(ANNEALERS))))

$(MODEL_SCORES)/vrptw-effort/instances.csv: $(CODE)
	$(call needs,solomon)
	$(call needs,vrptw-1000)
	mkdir -p $(@D) && (cd "$(DATA)"/vrptw-1000 && grep Cost *.sol) | sed 's/.sol:Cost/ :/' > $(@D)/best-known
	$(call table,($(solomon) --family solomon; $(homberger) --family cut --customers 200 400 | sed 1d; \
	  $(homberger) --family whole --references $(@D)/best-known --reference-kind best_known | sed 1d))
$(eval $(call referenced,$(MODEL_SCORES)/vrptw-effort,$(EFFORTS_vrptw)))

# A folder's name, up to any dot, is that of its model. The majority is that of the benchmark itself, in hindsight.
$(MODEL_SCORES)/%/predictions.csv: $(MODEL_SCORES)/%/features.csv $(MODEL_SCORES)/%/labels.csv $(wildcard asel/models/*.npz)
	asel-train $(@D)/labels.csv --selectors majority --save $(@D)/majority.npz
	$(call table,(asel-predict $< --model $(basename $*); asel-predict $< --model $(@D)/majority.npz 2> /dev/null | sed 1d))

define within
$1/within-%.csv: $1/features.csv $1/labels.csv asel/models/$(notdir $1).npz
	$$(call table,asel-predict $$< --model $(notdir $1) --within $$*)
endef
$(foreach problem,tsp vrptw,$(eval $(call within,$(MODEL_SCORES)/$(problem)-effort)))

SCORED := $(MODEL_SCORES)/tsp/predictions.csv $(ANNEALED:=/predictions.csv) \
  $(patsubst %,$(MODEL_SCORES)/tsp-effort/within-%.csv,0.5 1) $(patsubst %,$(MODEL_SCORES)/vrptw-effort/within-%.csv,1 2)
$(MODEL_SCORES)/results.md: $(SCORED)
	$(call table,python -m experiments.results models $(sort $(^D)))
	@cat $@

.PRECIOUS: $(MODEL_SCORES)/vrptw.%/instances.csv
