# Random workloads on random machines. The ONNX cases are made of the layers of tests/onnx/checks.py.

MINUTES :=

.PHONY: soak
soak: setup-sim setup-onnx all ## Run fresh random workloads and machines for MINUTES=10, against golden and the predictor
	@PYTHONPATH=harness/python:tests/onnx $(VENV)/bin/python scripts/soak.py --systole $(SYSTOLE) \
	  --jobs $(JOBS) $(call option,minutes,$(MINUTES)) $(call option,seed,$(SEED)) $(ARGS)
