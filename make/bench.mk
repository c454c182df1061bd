.PHONY: bench compare-scalesim
bench: setup-sim setup-bench setup-generate all ## Measure speed, beside SCALE-Sim and the last release; ARGS=--help for its parts
	@$(WITH_PACKAGE) scripts/bench.py --systole $(SYSTOLE) --release $(lastword $(RELEASES)) $(ARGS)

compare-scalesim: setup-bench all ## Set cycles and SRAM accesses beside SCALE-Sim's, in each dataflow
	@$(VENV)/bin/python scripts/compare_scalesim.py --systole $(SYSTOLE) $(ARGS)
