# Each tests/**/NAME_test.cpp is a GoogleTest program of its own, linked with tests/support.

# ONLY=WORD keeps the programs whose path contains the word.
ONLY :=
TEST_SOURCES := $(call find,tests,*_test.cpp)
TEST_PROGRAMS := $(patsubst %.cpp,$(BUILD)/%, \
  $(foreach source,$(TEST_SOURCES),$(if $(findstring $(or $(ONLY),/),$(source)),$(source))))
cxx_objects = $(patsubst %.cpp,$(CXX_BUILD)/obj/%.o,$(1))
TEST_SUPPORT := $(BUILD)/obj/libsupport.a
# The C headers use designated initializers, whose omitted members are meant to be zero.
CXX_OPTIONS = -std=c++17 $(WARNINGS) -Wno-missing-field-initializers $(INCLUDES) \
  $(shell pkg-config --cflags gtest_main)

.PHONY: test test-sanitized test-programs
test: setup-test ## Run the test suite; ONLY=WORD picks test files by name
	@$(MAKE) $(PARALLEL) test-programs
	@scripts/run-tests $(JOBS) $(TEST_PROGRAMS)

# A finding gets an exit code of its own, since tests expect 1 from faulty hardware. Models come
# from the same cache as without sanitizers. SLOW names the tests that would take minutes here: sweeps
# that compare figures, long regressions and fresh builds. Only `make test` runs them, so a path that
# they alone take, such as shrinking a failed case, is not sanitized.
SLOW := Cliffs.Products Cliffs.Tiles Cliffs.Layers PredictedLayers.* PredictedRuns.* \
  Repeats.StandFor* Limits/FastPrediction.* Floors.NoUnitBeats* Floors.LeaveOut* Sweep.TenTimes* \
  Layer.IsAtLeast20Decibels* Layer.IsBitExactInBothPhases Explanation.TheSetting* Gather.* \
  Manual.QuickCommandsPass CycleModel.EqualsTheRtl Regress.NeverReplaces* Planted.OnlyTheBaseline* \
  Planted.FreshCases* Model.EightProcesses* Model.Notices* Model.OfTwoHeaders* Model.FollowsAn* \
  Model.Heals* Model.VerilatorReads* Model.TakesAList* FaultyRtl.ALayer* PredictedNetworks.ResNet50* \
  Gemm.RandomShapes* Planted.AStuckBit* Planted.AFailureIsShrunk* Planted.ALostCredit* Demo.* \
  Checkpoint.TheChipWritesTheLikeliest* Environment.AnInterrupted* System.ExpertsWork* System.SoDo* \
  Latent.TheRealModel* Model.HasThePublished* Model.AWindowBounds* Floors.HoldFor* \
  CycleModel.IsFoundOut* Jobs.ChangeNoResult Jobs.WhatTheRtl* Regress.ClockGates* \
  Model.AnEditCompiles* Model.AFullCache*
test-sanitized: ## Run the test suite under AddressSanitizer and UndefinedBehaviorSanitizer
	@ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	  SYSTOLE_TEST_SEEDS=$${SYSTOLE_TEST_SEEDS:-15} GTEST_FILTER="-$$(echo '$(SLOW)' | tr ' ' :)" $(MAKE) test \
	  BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g1' VENV=$(VENV) CXX_BUILD=$(CXX_BUILD) \
	  SANITIZERS='-fsanitize=address,undefined -fno-sanitize-recover=all'

# Other files of make/ add what their tests run to the prerequisites.
test-programs: $(TEST_PROGRAMS) $(SYSTOLE)
	@:

.SECONDARY: $(call cxx_objects,$(TEST_SOURCES))
$(BUILD)/tests/%_test: $(CXX_BUILD)/obj/tests/%_test.o $(TEST_SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(call show,LINK)$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBS) \
	  $(shell pkg-config --libs gtest_main)

$(TEST_SUPPORT): $(call objects,$(call find,tests/support,*.c)) \
  $(call cxx_objects,$(call find,tests/support,*.cpp))
	$(call show,AR)rm -f $@ && $(AR) qcs $@ $^

$(CXX_BUILD)/obj/%.o: %.cpp | setup-test
	@mkdir -p $(@D)
	$(call show,CXX)$(CXX) $(CXX_OPTIONS) $(CXXFLAGS) $(PRECOMPILED) -MMD -MP -c -o $@ $<

# This test reads Verilator's header, and links none of its runtime.
$(call cxx_objects,tests/csim/words_test.cpp): CXX_OPTIONS += \
  -isystem $(shell verilator --getenv VERILATOR_ROOT)/include

# Reading GoogleTest's header is half the time of compiling a test, so it is read once.
GTEST_HEADER := $(CXX_BUILD)/obj/gtest.h
$(call cxx_objects,$(TEST_SOURCES)): PRECOMPILED = -include $(GTEST_HEADER)
$(call cxx_objects,$(TEST_SOURCES)): $(GTEST_HEADER).gch
$(GTEST_HEADER).gch: | setup-test
	@mkdir -p $(@D) && echo '#include <gtest/gtest.h>' >$(GTEST_HEADER)
	$(call show,CXX)$(CXX) $(CXX_OPTIONS) $(CXXFLAGS) -x c++-header -o $@ $(GTEST_HEADER)
