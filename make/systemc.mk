# The example virtual platform, built as a SystemC user would build their own. Verilator's output
# is compiled here as one unit, and its makefile is only asked which libraries that needs.

PLATFORM := $(CXX_BUILD)/platform
PLATFORM_PROGRAM := $(BUILD)/platform/platform
PLATFORM_CHIP := -GRows=8 -GCols=8 -GBanks=8 -GSramKib=64 -GAccRows=128 -GBusBytes=16
VERILATOR ?= verilator
VERILATOR_INCLUDE = $(shell $(VERILATOR) --getenv VERILATOR_ROOT)/include
SYSTEMC_OPTIONS = -std=c++17 -DVM_SC=1 -isystem $(PLATFORM) -isystem $(VERILATOR_INCLUDE) \
  -isystem $(VERILATOR_INCLUDE)/vltstd $(addprefix -isystem ,$(SYSTEMC_INCLUDE))

.PHONY: platform
platform: setup-systemc ## Run two chips that share a memory, in SystemC
	@$(MAKE) $(PARALLEL) $(PLATFORM_PROGRAM)
	@SC_COPYRIGHT_MESSAGE=DISABLE $(PLATFORM_PROGRAM)

$(BUILD)/tests/csim/systemc_test: | $(PLATFORM_PROGRAM)

# Some builds of Verilator insist on the two variables, which only its own makefile would use.
$(PLATFORM)/chip.cpp: rtl/systole.f $(call find,rtl,*.sv) make/systemc.mk | setup-systemc
	@rm -f $(@D)/Vsystole* && mkdir -p $(@D)
	$(call show,RTL)SYSTEMC_INCLUDE=. SYSTEMC_LIBDIR=. $(VERILATOR) --sc -O3 --unroll-stmts 200 \
	  -Wno-fatal -Wno-lint -Wno-style --top-module systole $(PLATFORM_CHIP) -F $< --Mdir $(@D) >/dev/null
	@(cd $(@D) && printf '#include "%s"\n' Vsystole*.cpp) >$@

$(PLATFORM)/chip.o: $(PLATFORM)/chip.cpp
	$(call show,CXX)$(CXX) $(SYSTEMC_OPTIONS) -w -Og -c -o $@ $<

$(PLATFORM)/verilated%o: $(PLATFORM)/chip.cpp
	$(call show,CXX)$(CXX) $(SYSTEMC_OPTIONS) -w -c -o $@ $(VERILATOR_INCLUDE)/verilated$*cpp

$(PLATFORM)/platform.o: examples/platform/platform.cpp $(PLATFORM)/chip.cpp
	$(call show,CXX)$(CXX) $(CXX_OPTIONS) $(SYSTEMC_OPTIONS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

$(PLATFORM_PROGRAM): $(addprefix $(PLATFORM)/,platform.o chip.o verilated.o verilated_threads.o) \
  $(ARCHIVE)
	@mkdir -p $(@D)
	$(call show,LINK)$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) \
	  $(addprefix -L,$(SYSTEMC_LIBDIR)) -lsystemc \
	  $(shell echo 'libs: ; @echo $$(LDLIBS)' | MAKEFLAGS= make -s -C $(PLATFORM) -f Vsystole.mk -f - CURDIR=. libs)

-include $(wildcard $(PLATFORM)/platform.d)
