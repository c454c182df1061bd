# Static checks. Each lint-* target also runs by itself.

LINTED := base golden csim harness examples scripts tests
C_FILES := $(foreach suffix,c h cpp,$(call find,$(LINTED),*.$(suffix)))
PYTHON_FILES := $(call find,$(LINTED),*.py)
SHELL_FILES = $(shell grep -rlIE '^.!/.*[ /](ba)?sh$$' $(wildcard $(LINTED) .ci packaging))
LINTS := lint-generated lint-format lint-includes lint-shell lint-python lint-js lint-rtl lint-c

.PHONY: lint format generate-isa test-includes lint-core lint-requirements $(LINTS)
lint: setup-lint ## Run the static checks of the RTL, C, shell, Python and JavaScript
	@$(MAKE) $(PARALLEL) --keep-going $(LINTS)
	@echo 'lint: clean'

format: setup-lint ## Reformat the C and Python sources
	@clang-format -i $(C_FILES)
	@$(VENV)/bin/ruff format --quiet $(PYTHON_FILES)

generate-isa: ## Regenerate what derives from golden/isa/isa.toml
	python3 scripts/generate_isa.py

lint-generated: setup-lint
	@$(VENV)/bin/python scripts/generate_isa.py --check

lint-format: setup-lint
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes: setup-lint
	@! grep -rnE 'include "csim/(device|predict|verilator)' harness/machine harness/workloads || \
	  { echo 'machines and workloads know nothing of back ends' >&2; exit 1; }
	@! grep -rnE 'golden/float/operations|graph/reference' harness/compiler || \
	  { echo 'the compiler may share no arithmetic with the float reference' >&2; exit 1; }
	@$(VENV)/bin/python scripts/check_includes.py $(filter-out examples/% tests/%,$(C_FILES))

test: test-includes
test-includes: setup-grade
	@python3 tests/lint/include_checks.py --quiet

lint-shell: setup-lint
	@shellcheck $(SHELL_FILES)

lint-python: setup-lint lint-requirements
	@$(VENV)/bin/ruff check --quiet $(PYTHON_FILES)
	@$(VENV)/bin/ruff format --quiet --check $(PYTHON_FILES)
	@$(VENV)/bin/mypy --no-error-summary $(PYTHON_FILES)

# A Python requirement is NAME==VERSION or NAME>=LOW,<HIGH, so that no new release breaks a clone.
REQUIREMENTS := $(wildcard scripts/requirements/*.txt)
BOUNDED := [[:alnum:]_.-]+(==[0-9.]+|>=[0-9.]+,<[0-9.]+)
lint-requirements:
	@! grep -HnvE '^($(BOUNDED)|-r [a-z-]+\.txt)? *(#.*)?$$' $(REQUIREMENTS) >&2 || \
	  { echo 'bound these from both sides: NAME==VERSION or NAME>=LOW,<HIGH' >&2; exit 1; }

# A Node.js that is not Debian's does not look where Debian keeps ESLint's modules.
lint-js: setup-lint
	@NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(call find,harness,*.js)

lint-rtl: setup-lint lint-core
	@scripts/lint-rtl

lint-core:
	@test "$$(sed -n 's|^ *- rtl/||p' systole.core)" = "$$(sed 's|//.*||; /^ *$$/d' rtl/systole.f)" || \
	  { echo 'systole.core must list the files of rtl/systole.f, in order' >&2; exit 1; }
	@grep -qx 'name: ::systole:$(VERSION)' systole.core || \
	  { echo 'systole.core must have the version of base/version.h' >&2; exit 1; }

# A source is checked again only when its object is rebuilt, which follows its headers.
lint-c: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(MAIN)) $(ARCHIVE)
	@# Of two functions with one name, the linker takes one from the archive and says nothing.
	@! nm -g $(ARCHIVE) | awk '$$2 == "T" { print "defined twice:", $$3 }' | sort | uniq -d | grep .

$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy | setup-lint
	@mkdir -p $(@D)
	$(call show,TIDY)clang-tidy --quiet $< -- $(C_OPTIONS) >$@ 2>&1 || { cat $@; exit 1; }
