# Compiles and links what Verilator wrote in obj/, as the library "product". It runs in a staging
# folder and names files relative to that, so ccache sees the same commands each time.
#
#   COMPILER, USER_OPTIONS  quoted for the shell; the options come last, so that they win
#   BENCH                   the bench's .c and .cpp files
#   TUNING                  quick, plain or vector: see csim/verilator/model.h
#   UNITS                   the most compilers to spread fast code over
#   runtime/                Verilator's runtime as earlier builds compiled it

product:

# Verilator's makefile lists its files and the libraries they need. Its rules are not used: parsing
# the headers takes longer than compiling most files, so they are joined into a few units.
VM_DEFAULT_RULES := 0
LDLIBS :=
include obj/Vmodel.mk

# Tuned for an early Zen, GCC keeps to 128-bit vectors, and the model runs slower.
NATIVE_x86_64 := -march=native -mtune=generic -mprefer-vector-width=256
NATIVE := $(or $(NATIVE_$(shell uname -m)),$(if $(filter aarch64 arm64 ppc64%,$(shell uname -m)),-mcpu=native))
# On code without loops, anything above -O1 takes five times as long to compile and runs no faster.
FAST_plain := -O1 -fno-stack-protector $(NATIVE)
FAST_vector := -O3 -fno-gcse-after-reload -fno-stack-protector $(NATIVE)
FAST_quick := -O0

# A SystemC outside the compiler's own paths is named by the variables that Verilator uses.
systemc = $(if $(filter 1,$(VM_SC)),$(if $(filter-out .,$(2)),$(1)'$(2)'))
comma := ,

compile = $(value COMPILER) -c -w -pipe -fPIC -fvisibility=hidden -I. $(1) -o $@ $(value USER_OPTIONS)
CXX_OPTIONS := -std=gnu++$(if $(filter 1,$(VM_TIMING)),20,17) -faligned-new -DVL_NO_LEGACY \
  -DVL_TIME_CONTEXT -DVERILATOR=1 -include csim/verilator/bench/hooks.h \
  -I$(VERILATOR_ROOT)/include -I$(VERILATOR_ROOT)/include/vltstd $(call systemc,-I,$(SYSTEMC_INCLUDE))
MODEL_OPTIONS := $(CXX_OPTIONS) -Iobj $(foreach name,SC COVERAGE TRACE TRACE_FST,-DVM_$(name)=$(VM_$(name)))

# Support code dumps waves, which takes longer to optimize than a window of them takes to run.
SLOW := $(patsubst %,obj/%.cpp,$(VM_SUPPORT_FAST) $(VM_CLASSES_SLOW) $(VM_SUPPORT_SLOW))
# Each 400 kB of fast code, some seconds of compiling, is worth a unit. A file joins the smallest.
FAST := $(sort $(shell wc -c $(VM_CLASSES_FAST:%=obj/%.cpp) | awk -v most=$(UNITS) ' \
  $$2 != "total" { name[++n] = $$2; size[n] = $$1; total += $$1 } \
  END { for (i = 1; i <= n; i++) { \
    least = 0; \
    for (u = 1; u < most && u < int(total / 400000); u++) if (bytes[u] + 0 < bytes[least] + 0) least = u; \
    bytes[least] += size[i]; print name[i] >("fast" least ".list"); print "fast" least ".o" } }'))
fast0.o: JOINED := $(if $(filter quick,$(TUNING)),$(SLOW)) $(filter %.cpp,$(BENCH))
slow.o: JOINED := $(SLOW)
include_joined = for file in $(JOINED); do printf '\#include "%s"\n' $$file; done

# A cycle's code is too long for the processor's caches, and most of its outer conditions are enables
# that are low. Saying so moves what they guard out of the way. Resets, which are active low, and
# the switch for assertions are mostly high.
MARK_ENABLES := sed -E -e '/if \([^ ]*(_n[iq]?|assertOn\(\))\) |LIKELY/b' \
  -e 's/^( {4}| {8})if \(/\1SY_IF_SELDOM(/'

product: $(FAST) $(if $(filter quick,$(TUNING)),,slow.o) $(patsubst %.c,%.o,$(filter %.c,$(BENCH))) \
  $(patsubst %,%.runtime.o,$(VM_GLOBAL_FAST) $(VM_GLOBAL_SLOW))
	$(value COMPILER) -shared -o $@ $^ $(call systemc,-L,$(SYSTEMC_LIBDIR)) \
	  $(call systemc,-Wl$(comma)-rpath$(comma),$(SYSTEMC_LIBDIR)) $(SC_LIBS) $(LDLIBS) $(value USER_OPTIONS)

fast%.o: aligned
	$(MARK_ENABLES) $$(cat fast$*.list) >fast$*.cpp
	$(include_joined) >>fast$*.cpp
	$(call compile,$(MODEL_OPTIONS) $(FAST_$(TUNING)) fast$*.cpp)

slow.o: aligned
	$(include_joined) >slow.cpp
	$(call compile,$(MODEL_OPTIONS) -O0 slow.cpp)

%.o: %.c
	$(call compile,-x c -std=c11 -D_XOPEN_SOURCE=700 -O2 $<)

# Other builds may be writing the shared copy, or have died at it, so it counts only with its sum.
%.runtime.o:
	{ cp runtime/$@ $@ && cksum $@ | cmp -s - runtime/$@.sum; } 2>/dev/null || { \
	  $(call compile,$(CXX_OPTIONS) -O1 $(VERILATOR_ROOT)/include/$*.cpp) && \
	  cp $@ runtime/$@ && cksum $@ >runtime/$@.sum; }

# Verilator packs the model's arrays at any offset, where every vector access straddles two cache
# lines. No option changes that, so the declarations of those of 16 words or more are edited.
aligned:
ifeq ($(TUNING),vector)
	sed -E 's/^ *(VlUnpacked<|VlWide<(1[6-9]|[2-9][0-9]|[0-9]{3})).*;$$/alignas(64)&/' \
	  obj/Vmodel___024root.h >$@
	cp $@ obj/Vmodel___024root.h
endif
