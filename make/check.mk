# The gate for changes to the RTL, and the regression behind it.

# The baseline in golden/ is of the built-in machines and seeds. Others may name one of their own.
BASELINE = $(if $(ARRAY)$(MACHINE)$(SEED),,golden/baseline.txt)
# Cases choose their own batches, and a failure always leaves waves.
REGRESS_OPTIONS = $(call option,machine,$(MACHINE)) $(call option,array,$(ARRAY)) \
  $(call option,seed,$(SEED)) $(JOBS_OPTION) $(ARGS)

.PHONY: check regress
check: setup-sim all ## Gate an RTL change: the quick regression, against golden/baseline.txt
	$(if $(BASELINE),,@echo 'check: no baseline for this machine or seed. BASELINE=FILE names one' >&2)
	@$(SYSTOLE) regress --quick $(call option,baseline,$(BASELINE)) $(REGRESS_OPTIONS)

regress: setup-sim all ## Run the whole regression; ARGS="--cases 2000" for more random cases
	@$(SYSTOLE) regress $(REGRESS_OPTIONS)

# The outside oracle for golden's rounding. Only Debian packages it: elsewhere its tests are skipped.
test: $(if $(wildcard /etc/debian_version),setup-oracle)
