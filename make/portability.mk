# Compiles the sources with Clang 22, for this system and against macOS's headers, with warnings as
# errors. Nothing is linked or run. Zig brings both the compiler and those headers.

PORTS := $(BUILD)/platforms
ZIG := ZIG_GLOBAL_CACHE_DIR=$(PORTS)/cache ZIG_LOCAL_CACHE_DIR=$(PORTS)/cache \
  $(VENV)/bin/python -m ziglang
# Our libraries' headers are the same on every system. Those of glibc do not compile from there.
macos_COMPILER = $(ZIG) $(1) -target aarch64-macos -g0 -idirafter /usr/include -c -o $@
clang_COMPILER = $(ZIG) clang -isystem $(wildcard $(VENV)/lib/*/site-packages/ziglang/lib/include) \
  -fsyntax-only

# Each bench is compiled against the header that Verilator writes for a top with its ports.
BENCHES := csim/verilator/bench
BENCH_chip := $(BENCHES)/chip_bench.cpp $(BENCHES)/monitor.cpp $(BENCHES)/hooks.cpp
BENCH_systemc := csim/systemc/bench.cpp
BENCH_pins := $(BENCHES)/pins.cpp
BENCH_grids := $(BENCHES)/grids_bench.cpp
TOP_chip := --cc --top-module chip_bench -F rtl/systole.f $(BENCHES)/chip_bench.sv $(BENCHES)/monitor.sv
TOP_systemc := --sc --top-module systole -GRows=2 -GCols=2 -F rtl/systole.f
TOP_pins := --cc tests/platforms/ports.sv
TOP_grids := $(TOP_pins)

.PHONY: check-macos check-clang
check-macos: ## Compile the sources and the benches against macOS's headers
check-clang: ## Compile them with Clang 22
check-macos check-clang: check-%: setup-platforms setup-systemc
	@$(MAKE) $(PARALLEL) PORT=$* $(patsubst %,$(PORTS)/$*/%.o,$(SOURCES) $(MAIN) chip systemc pins grids)

$(PORTS)/$(PORT)/%.c.o: %.c FORCE
	@mkdir -p $(@D)
	@$(call $(PORT)_COMPILER,cc) $(C_OPTIONS) -Werror $<

$(PORTS)/$(PORT)/%.o: FORCE
	@mkdir -p $(@:.o=) && echo '.Rows(2), .Cols(2)' >$(@:.o=)/chip_bench_parameters.svh
	@SYSTEMC_INCLUDE=. SYSTEMC_LIBDIR=. $(VERILATOR) $(TOP_$*) --prefix Vmodel --Mdir $(@:.o=) \
	  --trace-fst --coverage-line -Wno-fatal -Wno-lint -Wno-style >/dev/null
	@printf '#include "%s"\n' $(BENCHES)/hooks.h $(BENCH_$*) >$(@:.o=.cpp)
	@$(call $(PORT)_COMPILER,c++) -std=gnu++17 -I. $(WARNINGS) -Werror -DVM_TRACE=1 -DVM_COVERAGE=1 \
	  -DVM_SC=$(if $(filter systemc,$*),1,0) -isystem $(@:.o=) -isystem $(VERILATOR_INCLUDE) \
	  -isystem $(VERILATOR_INCLUDE)/vltstd $(@:.o=.cpp)
