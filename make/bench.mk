.PHONY: bench
bench: setup-bench all ## Measure simulation speed, beside SCALE-Sim; ARGS=--help for its parts
	@$(VENV)/bin/python scripts/bench.py --systole $(SYSTOLE) $(ARGS)
