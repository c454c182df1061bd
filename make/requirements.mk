# A Python requirement is NAME==VERSION or NAME>=LOW,<HIGH, so that no new release breaks a clone.

REQUIREMENTS := $(wildcard scripts/requirements/*.txt)
BOUNDED := [[:alnum:]_.-]+(==[0-9.]+|>=[0-9.]+,<[0-9.]+)

.PHONY: lint-requirements
lint-python: lint-requirements
lint-requirements:
	@! grep -HnvE '^($(BOUNDED)|-r [a-z-]+\.txt)? *(#.*)?$$' $(REQUIREMENTS) >&2 || \
	  { echo 'bound these from both sides: NAME==VERSION or NAME>=LOW,<HIGH' >&2; exit 1; }
