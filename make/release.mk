# Tries the promises of docs/releases.md. Each release has its record in tests/release/.

RELEASES := edc28e0

.PHONY: check-release
check-release: setup-report setup-synth ## Check that what worked with each release still works
	@$(MAKE) $(PARALLEL) installed
	@python3 -B tests/release/check.py --build $(BUILD) $(RELEASES)
	@python3 -B tests/release/plants.py $(BUILD) $(lastword $(RELEASES))
