# Real models. MODEL is a Hugging Face name or a folder.

MODEL :=
PROMPT :=
IMAGE :=
TOKENS :=
CALIBRATION :=
CHAT :=
CHECKPOINT_OPTIONS = $(call option,calibration,$(CALIBRATION))

# The prompt and the image's name are the user's text, so neither make nor the shell may expand them.
unexport PROMPT IMAGE
generate: export SYSTOLE_PROMPT = $(value PROMPT)
generate: export SYSTOLE_IMAGE = $(value IMAGE)

.PHONY: generate check-generate check-families accuracy
generate: setup-sim setup-generate all ## Run a real model on the RTL: MODEL= PROMPT= TOKENS= CHAT=1 IMAGE=
	@$(WITH_PACKAGE) -m systole_sim.extras.generate $(CHECKPOINT_OPTIONS) \
	  $(if $(filter file,$(origin PROMPT)),,--prompt="$$SYSTOLE_PROMPT") \
	  $(if $(value IMAGE),--image="$$SYSTOLE_IMAGE") \
	  $(call option,model,$(MODEL)) $(call option,generate,$(TOKENS)) \
	  $(if $(filter-out 0,$(CHAT)),--chat) $(JOBS_OPTION) $(OPTIONS)

check-generate: setup-sim setup-generate all ## Test make generate, also with a real model on the RTL
	@$(WITH_PACKAGE) tests/transformer/generate_checks.py

check-families: setup-sim setup-generate setup-accuracy all ## Hold a small model of each family against transformers, and on the RTL
	@$(VENV)/bin/python tests/transformer/family_checks.py $(SYSTOLE) $(ARGS)

accuracy: setup-generate setup-accuracy all ## Compare the integer models with transformers in float32
	@$(WITH_PACKAGE) -m systole_sim.extras.accuracy $(CHECKPOINT_OPTIONS) --cache $(BUILD)/prose \
	  $(call option,model,$(MODEL)) $(ARGS)
