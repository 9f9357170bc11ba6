# The stages as rules. A study is a folder of tables under their usual names; SOLVE, FEATURIZE, LABEL and TEST add flags.

# $(call table,COMMAND): the target is the command's output. It appears only once that has succeeded, even if make
# itself is killed.
define table
@mkdir -p $(@D) && printf '%s\n' '$(subst ','\'',$(strip $1)) > $@'
@$1 > $@.part
@mv $@.part $@
endef

# $(call resumable,COMMAND): as table, but what an interrupted command had finished is kept, unless its input is newer.
define resumable
@if [ -e $@.part ] && [ -s $@.part -o ! -e $@.old ]; then mv $@.part $@.old; fi
$(call table,$1 --jobs $(JOBS) $(shell test $@.part -nt $< -o $@.old -nt $< && echo --resume $@.old))
@rm -f $@.old
endef

$(OUT)/%/runs.csv: $(OUT)/%/instances.csv
	$(call resumable,asel-solve $< $(SOLVE))

$(OUT)/%/features.csv: $(OUT)/%/instances.csv
	$(call resumable,asel-featurize $< $(FEATURIZE))

$(OUT)/%/labels.csv: $(OUT)/%/runs.csv
	$(call table,asel-label $< $(LABEL))

# $(eval $(call study,FOLDER,TRAIN FLAGS[,FOLDER OF LABELS AND FEATURES])): from those two tables to a report.
DETAILS = --details $$(@D)
define study
$1/predictions.csv: $(or $3,$1)/labels.csv $(or $3,$1)/features.csv
	$$(call table,asel-train $$< --features $$(word 2,$$^) $2 --jobs $$(JOBS))
$1/scores.csv: $1/predictions.csv
	$$(call table,asel-evaluate $$< --labels $(or $3,$1)/labels.csv $$(EVALUATE))
$1/tests.csv: $1/scores.csv
	$$(call table,asel-test-significance $$< $$(TEST))
$1/report.html: $1/tests.csv
	$$(call table,asel-report $1 $(if $3,--labels $3/labels.csv --features $3/features.csv) --title $(1:$(OUT)/%=%))
endef

# Files that only pattern rules mention are tables to audit, not litter for make to delete.
.PRECIOUS: $(OUT)/%/runs.csv $(OUT)/%/features.csv $(OUT)/%/labels.csv

# $(call needs,FOLDER): stop with one line if the public data is missing.
needs = @test -d "$(DATA)/$1" || { echo '$(DATA)/$1 is missing: run "make data", or set DATA' >&2; exit 2; }
