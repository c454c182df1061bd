# How good the regression is. Both take minutes, and stay out of CI.

.PHONY: coverage mutate
coverage: setup-grade all ## Measure the line, toggle and functional coverage of the quick regression
	@PYTHONPATH=scripts python3 -m grading.coverage --systole $(SYSTOLE) --jobs $(JOBS) $(ARGS)

mutate: setup-grade all ## Plant 80 faults in each unit of the RTL, and count those that `make check` catches
	@PYTHONPATH=scripts python3 -m grading.mutate --systole $(SYSTOLE) --jobs $(JOBS) $(call option,seed,$(SEED)) $(ARGS)

.PHONY: test-scripts
test: test-scripts
test-scripts: setup-grade
	@PYTHONPATH=scripts python3 tests/grading/script_checks.py --quiet
