# The shipped models, from generated instances only, and their scores on the public benchmarks.

.PHONY: models model-scores
MODELS := $(OUT)/models
MODEL_SCORES := $(OUT)/model-scores
BROAD := uniform blobs grid drilling heavy_tailed geographic \
  random_matrix clustered_matrix sparse_matrix noisy_matrix high_dimensional
SHIPPED_tsp := blend:trees=100:leaf=5+adaptive
# No gap model: nothing here solves the VRPTW well enough to say how far from optimal an annealer ends.
SHIPPED_vrptw := blend:trees=100:leaf=5

models: $(MODELS)/tsp/model.npz $(MODELS)/vrptw/model.npz
	for problem in tsp vrptw; do cp $(MODELS)/$$problem/model.npz asel/models/$$problem.part; \
	  mv asel/models/$$problem.part asel/models/$$problem.npz; done

# Seed 1 is not asel-generate's default, so that the instances which users generate are new to the models.
$(MODELS)/tsp/instances.csv: $(CODE)
	$(call table,(asel-generate tsp --seed 1 --families $(BROAD) --count 4400 --dir $(@D)/files --jobs $(JOBS); \
	  asel-generate tsp --seed 1 --families random clustered christofides_hard --count 165 --dir $(@D)/files | sed 1d))
$(MODELS)/tsp/%: SOLVE = --algorithms $(CONSTRUCTIONS) lk
$(MODELS)/tsp/%: LABEL = --algorithms $(CONSTRUCTIONS)

$(MODELS)/vrptw/instances.csv: $(CODE)
	$(call table,asel-generate vrptw --seed 1 --count 4800 --dir $(@D)/files --jobs $(JOBS))
$(MODELS)/vrptw/%: SOLVE = --repetitions 20

$(MODELS)/%/model.npz: $(MODELS)/%/labels.csv $(MODELS)/%/features.csv
	asel-train $< --features $(word 2,$^) --selectors $(SHIPPED_$*) --save $@

model-scores: $(MODEL_SCORES)/results.md

$(MODEL_SCORES)/tsp/instances.csv: $(CODE)
	$(call needs,tsplib)
	$(call table,asel-import instances "$(DATA)"/tsplib/*.tsp --max-size 6000 --references "$(DATA)"/tsplib/solutions)
$(MODEL_SCORES)/tsp/labels.csv: $(MODEL_SCORES)/tsp/runs.csv
	$(call table,asel-label $< | python -m experiments.tsp_authors known-gaps -)

$(MODEL_SCORES)/vrptw/instances.csv: $(CODE)
	$(call needs,solomon)
	$(call table,asel-import instances "$(DATA)"/solomon/*.txt --customers 25 50 100 --dir $(@D)/files)
$(MODEL_SCORES)/vrptw/%: SOLVE = --repetitions 30

# The majority is that of the benchmark itself, in hindsight.
$(MODEL_SCORES)/%/predictions.csv: $(MODEL_SCORES)/%/features.csv $(MODEL_SCORES)/%/labels.csv asel/models/%.npz
	asel-train $(@D)/labels.csv --selectors majority --save $(@D)/majority.npz
	$(call table,(asel-predict $< --model $*; asel-predict $< --model $(@D)/majority.npz 2> /dev/null | sed 1d))

$(MODEL_SCORES)/results.md: $(MODEL_SCORES)/tsp/predictions.csv $(MODEL_SCORES)/vrptw/predictions.csv
	$(call table,python -m experiments.results models $(^D))
	@cat $@
