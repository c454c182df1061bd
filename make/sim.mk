.PHONY: sim
sim: setup-sim all ## Run a matmul and a transformer layer through the RTL, checked and measured
	$(SYSTOLE) demo $(OPTIONS)
