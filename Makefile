# Builds build/systole. Each file of make/ adds the targets of one topic, and `make help` lists
# every target whose line has a ## comment. Everything here must work with GNU Make 3.81.

.PHONY: all help clean FORCE
.SUFFIXES:
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

all: ## Build build/systole

# Plain assignments, so that only the command line can change them: other tools export MACHINE.
ARRAY :=
BATCH :=
MACHINE :=
SEED :=
WAVES :=
ARGS :=
BUILD := build
# nproc follows the affinity, but also OpenMP's variables. macOS has neither it nor affinity.
JOBS := $(shell OMP_NUM_THREADS= OMP_THREAD_LIMIT= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
WERROR :=
VERBOSE :=

SETUP ?= on
# Line numbers, but no variables: those take a sixth of the build. CFLAGS='-O2 -g' brings them.
OPTIMIZE := -O2
CFLAGS ?= $(OPTIMIZE) -g1
CXXFLAGS ?= -O0
SANITIZERS :=
override CFLAGS += $(SANITIZERS)
override LDFLAGS += $(SANITIZERS)

# Quotes one word for the shell.
quote = '$(subst ','\'',$(1))'
WITH_WAVES = $(filter-out 0 off no false OFF NO FALSE Off No False,$(WAVES))
# The options of `systole` that the variables above stand for.
option = $(if $(2),--$(1) $(call quote,$(2)))
OPTIONS = $(strip $(call option,machine,$(MACHINE)) $(call option,array,$(ARRAY)) \
  $(call option,batch,$(BATCH)) $(call option,seed,$(SEED)) \
  $(if $(WITH_WAVES),--waves all)) $(ARGS)

# Unless JOBS= is given, `systole` counts the cores itself.
JOBS_OPTION = $(if $(filter command,$(origin JOBS)),--jobs $(JOBS))

# Starts a recipe line: shows a word and the target, or with VERBOSE=1 the command.
show = $(if $(VERBOSE),,@printf '  %-4s %s\n' $(1) $@ >&2;)
# Follows $(MAKE) to use every core, unless the user gave a -j.
PARALLEL = $(if $(filter -j% --jobserver%,$(MAKEFLAGS)),,-j$(JOBS))

# Most named targets build through a make of their own, and two of those must not write one object.
ifneq ($(word 2,$(filter-out $(BUILD)/% lint-%,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

SYSTOLE := $(BUILD)/systole
# The C++ of tests and examples is slow to compile and never sanitized, so both builds share it.
CXX_BUILD := $(BUILD)
ARCHIVE := $(BUILD)/obj/libsystole.a
VENV := $(BUILD)/venv
GENERATED := $(BUILD)/generated

# Homebrew's folders are not among the compiler's own, and libcsv has no pkg-config file.
ifdef HOMEBREW_PREFIX
export CPATH := $(HOMEBREW_PREFIX)/include$(if $(CPATH),:$(CPATH))
export LIBRARY_PATH := $(HOMEBREW_PREFIX)/lib$(if $(LIBRARY_PATH),:$(LIBRARY_PATH))
endif

# pkg-config is asked once, when the first recipe runs, because set-up may install it first.
PACKAGES := jansson inih libxxhash zlib libzip libprotobuf-c
# iconv is part of the C library, except on macOS.
ICONV := $(if $(filter Darwin,$(shell uname -s)),-liconv)
ASKED :=
ask_once = $(if $(ASKED),,$(eval ASKED := yes)$(eval ANSWER := $$(shell $(1))))$(ANSWER)
INCLUDES = -I. -isystem $(GENERATED) -D_XOPEN_SOURCE=700 \
  $(call ask_once,pkg-config --cflags $(PACKAGES)) $(CPPFLAGS)
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lm -ldl $(ICONV)
WARNINGS = -Wall -Wextra -Wshadow -Wconversion $(if $(WERROR),-Werror)
# Without contraction, every platform rounds alike and a seed gives the same tensors.
C_OPTIONS = -std=c11 -fPIC -fvisibility=hidden -ffp-contract=off $(WARNINGS) $(INCLUDES)

find = $(sort $(shell find $(wildcard $(1)) /dev/null -name '$(2)'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

MAIN := harness/cli/main.c
SOURCES := $(filter-out $(MAIN),$(call find,base golden csim harness,*.c))
# Runs spend little time in the first folders and next to none in the second. Against -O2, -O1
# compiles in two thirds of the time and -Og in half. The logs are written in every cycle.
COOL := $(addprefix harness/,campaigns run workloads compiler/lower compiler/shard models/onnx report)
COLD := csim/verilator base/options $(addprefix harness/,api check_array cli machine models/config \
  models/families models/layer_list report/draw report/page)
LOGS := harness/report/csv.c harness/report/trace/%
$(call objects,$(filter-out $(LOGS) $(COLD:=/%),$(filter $(COOL:=/%),$(SOURCES)))): OPTIMIZE := -O1
$(call objects,$(filter $(COLD:=/%),$(SOURCES))): OPTIMIZE := -Og

all: setup-build
	@$(MAKE) $(PARALLEL) programs

.PHONY: programs
programs: $(SYSTOLE)
	@:

$(SYSTOLE): $(call objects,$(MAIN)) $(ARCHIVE)
	$(call show,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# Appending keeps objects of different folders that have one name.
$(ARCHIVE): $(call objects,$(SOURCES))
	$(call show,AR)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c | setup-build
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(C_OPTIONS) $(CFLAGS) -MMD -MP -c -o $@ $<

# A target that needs the tools of a group in scripts/setup depends on setup-GROUP.
setup-%: FORCE
	@SETUP=$(SETUP) VENV=$(VENV) scripts/setup $*

help: ## List the targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## /\1|/p' Makefile make/*.mk | \
	  awk -F'|' '{ printf "  make %-14s %s\n", $$1, $$2 }'
	@printf '%s\n' '' 'Variables, read from the command line:' \
	  '  ARRAY=32x32  BATCH=4  MACHINE=NAME|FILE  SEED=7  WAVES=1' \
	  '  ARGS="..."   more options for systole' \
	  '  SETUP=off    never install anything' \
	  '  JOBS=N       use N cores' \
	  '  VERBOSE=1    show the commands'

clean: ## Remove the build folder; results and cached models stay
	rm -rf $(BUILD)

include $(sort $(wildcard make/*.mk))
-include $(call find,$(sort $(BUILD)/obj $(CXX_BUILD)/obj),*.d)
