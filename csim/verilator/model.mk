# Compiles and links what Verilator wrote in obj/, as the library "product". It runs in a staging
# folder and names files relative to that, so ccache sees the same commands each time.
#
#   COMPILER, USER_OPTIONS  quoted for the shell; the options come last, so that they win
#   BENCH                   the bench's .c and .cpp files
#   TUNING                  quick, light, plain or vector: see csim/verilator/model.h
#   UNITS                   the most compilers to spread fast code over
#   runtime/                Verilator's runtime and headers as earlier builds compiled them
#   objects/, pieces        the objects of an earlier build, and what may differ: see compile.c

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
FAST_light := $(FAST_plain)

CLANG := $(findstring __clang__,$(shell $(value COMPILER) -dM -E -x c /dev/null))
# Clang checks at run time that the flat grid's arrays do not overlap, and by default only a few.
FAST_vector += $(if $(CLANG),-mllvm -runtime-memory-check-threshold=64)

# Clang has no level between the first two, and refuses a header that was precompiled elsewhere.
ifneq ($(filter quick light,$(TUNING)),)
ifeq ($(CLANG),)
# These passes take a sixth of the time of -Og, and find little in Verilator's code.
IDLE_PASSES := tree-fre tree-copy-prop forward-propagate cprop-registers shrink-wrap
FAST_light := -Og $(IDLE_PASSES:%=-fno-%) -fno-stack-protector
# Parsing Verilator's headers takes a second of each unit. Precompiling them takes three, so it pays
# only for the tunings of which models come by the dozen. GCC must not mix tunings: it may crash.
PRECOMPILED := $(if $(filter 1,$(VM_SC) $(VM_TIMING)),,.gch)
export CCACHE_SLOPPINESS := pch_defines,time_macros
endif
endif

# A SystemC outside the compiler's own paths is named by the variables that Verilator uses.
systemc = $(if $(filter 1,$(VM_SC)),$(if $(filter-out .,$(2)),$(1)'$(2)'))
comma := ,
includes = for file in $(1); do printf '\#include "%s"\n' $$file; done
HOOKS := csim/verilator/bench/hooks.h

# GCC would spend a twentieth of its time on collecting garbage, to save some hundred MiB.
compile = $(value COMPILER) -c -w -pipe -fPIC -fvisibility=hidden --param=ggc-min-heapsize=400000 -I. \
  $(1) -o $@ $(value USER_OPTIONS)
CXX_OPTIONS := -std=gnu++$(if $(filter 1,$(VM_TIMING)),20,17) -faligned-new -DVL_NO_LEGACY \
  -DVL_TIME_CONTEXT -DVERILATOR=1 -I$(VERILATOR_ROOT)/include -I$(VERILATOR_ROOT)/include/vltstd \
  $(call systemc,-I,$(SYSTEMC_INCLUDE))

# take and keep pass the file $(2) from and to the cache's folder $(1). Other builds may be doing the
# same, or have died at it, so a file is replaced whole, and counts only with its sum.
copy = { ln $(1) $(2) || cp $(1) $(2); } 2>/dev/null
take = { $(call copy,$(1)/$(2),$(2)) && cksum $(2) | cmp -s - $(1)/$(2).sum || { rm -f $(2); false; }; }
keep = $(call copy,$(2),$(2).new) && cksum $(2) >$(2).sum && mv -f $(2).new $(1)/$(2) && mv -f $(2).sum $(1)

# With the objects of an earlier build, only the pieces that differ from its own are compiled.
PATCHING := $(shell $(call take,objects,all.tar) && mkdir kept && tar -xf all.tar -C kept && echo yes)
CHANGED := $(if $(PATCHING),$(filter %.cpp,$(shell sort pieces kept/pieces | uniq -u)),%)
needed = $(filter $(CHANGED),$(1))

# The options of a tuning. Macros that differ among models come after its precompiled header.
tuned = $(CXX_OPTIONS) $(FAST_$(1)) -DVM_SC=$(VM_SC) $(if $(PRECOMPILED),-fpch-preprocess)
compile_unit = $(call compile,$(call tuned,$(1)) -include $(1).h -include variant.h -Iobj $(@:.o=.cpp))

# Support code dumps waves, which takes longer to optimize than a window of them takes to run.
SLOW := $(call needed,$(patsubst %,obj/%.cpp,$(VM_SUPPORT_FAST) $(VM_CLASSES_SLOW) $(VM_SUPPORT_SLOW)))
# So many bytes of fast code, some seconds of compiling, are worth a unit. A file joins the smallest.
UNIT_BYTES := $(if $(filter light,$(TUNING)),2000000,400000)
FAST := $(sort $(shell wc -c /dev/null $(call needed,$(VM_CLASSES_FAST:%=obj/%.cpp)) | \
  awk -v most=$(UNITS) -v worth=$(UNIT_BYTES) ' \
  $$2 ~ /^obj/ { name[++n] = $$2; size[n] = $$1; total += $$1 } \
  END { for (i = 1; i <= n; i++) { \
    least = 0; \
    for (u = 1; u < most && u < int(total / worth); u++) if (bytes[u] + 0 < bytes[least] + 0) least = u; \
    bytes[least] += size[i]; print name[i] >("fast" least ".list"); print "fast" least ".o" } }'))
# A quick build has no use for a slow unit.
SLOW_JOINS := $(and $(filter quick,$(TUNING)),$(FAST))
fast0.o: JOINED := $(if $(SLOW_JOINS),$(SLOW)) $(call needed,$(filter %.cpp,$(BENCH)))
OBJECTS := $(FAST) $(if $(SLOW_JOINS),,$(if $(SLOW),slow.o)) \
  $(patsubst %.c,%.o,$(call needed,$(filter %.c,$(BENCH))))
CORE := verilated verilated_threads verilated_dpi
RUNTIME := $(patsubst %,%.runtime.o,core $(filter-out $(CORE),$(VM_GLOBAL_FAST) $(VM_GLOBAL_SLOW)))

# A cycle's code is too long for the processor's caches, and most of its outer conditions are enables
# that are low. Saying so moves what they guard out of the way. Resets, which are active low, and
# the switch for assertions are mostly high.
MARK_ENABLES := sed -E -e '/if \([^ ]*(_n[iq]?|assertOn\(\))\) |LIKELY/b' \
  -e 's/^( {4}| {8})if \(/\1SY_IF_SELDOM(/'

product: $(OBJECTS) $(RUNTIME)
	$(value COMPILER) -shared -o $@ $^ $(if $(PATCHING),$$(find kept -name '*.o')) \
	  $(call systemc,-L,$(SYSTEMC_LIBDIR)) $(call systemc,-Wl$(comma)-rpath$(comma),$(SYSTEMC_LIBDIR)) \
	  $(SC_LIBS) $(LDLIBS) $(value USER_OPTIONS)
ifeq ($(PATCHING),)
	rm -f all.tar && tar -cf all.tar pieces $(OBJECTS) && $(call keep,objects,all.tar)
endif

# A unit that sees the wide constants drops the work on those of their words that are all 0 or 1.
CONSTANTS := $(if $(filter vector,$(TUNING)),$(filter obj/Vmodel__ConstPool%,$(SLOW)))

fast%.o: aligned variant.h $(TUNING).h$(PRECOMPILED)
	sed 's/^extern const/static const/' /dev/null $(CONSTANTS) >fast$*.cpp
	$(MARK_ENABLES) $$(cat fast$*.list) >>fast$*.cpp
	$(call includes,$(JOINED)) >>fast$*.cpp
	$(call compile_unit,$(TUNING))

slow.o: aligned variant.h quick.h$(PRECOMPILED)
	$(call includes,$(SLOW)) >slow.cpp
	$(call compile_unit,quick)

%.o: %.c
	$(call compile,-x c -std=c11 -D_XOPEN_SOURCE=700 -O2 $<)

variant.h:
	printf '\043define %s %s\n' $(foreach name,COVERAGE TRACE TRACE_FST,VM_$(name) $(VM_$(name))) \
	  SY_REPLACEABLE '$(if $(PATCHING),,__attribute__((weak)))' >$@

vector.h: HOOKS += csim/verilator/bench/words.h
quick.h light.h plain.h vector.h:
	$(call includes,$(HOOKS) $(if $(PRECOMPILED),verilated_dpi.h verilated_syms.h)) >$@

quick.h.gch light.h.gch: %.h.gch: %.h
	$(call take,runtime,$@) || { \
	  $(call compile,$(call tuned,$*) -x c++-header $<) && $(call keep,runtime,$@); }

%.runtime.o:
	$(call includes,$(HOOKS) $(addsuffix .cpp,$(patsubst core,$(CORE),$*))) >$*.runtime.cpp
	$(call take,runtime,$@) || { \
	  $(call compile,$(CXX_OPTIONS) -O1 $*.runtime.cpp) && $(call keep,runtime,$@); }

# Verilator packs the model's arrays at any offset, where every vector access straddles two cache
# lines. No option changes that, so the declarations of those of 16 words or more are edited.
aligned:
ifeq ($(TUNING),vector)
	sed -E 's/^ *(VlUnpacked<|VlWide<(1[6-9]|[2-9][0-9]|[0-9]{3})).*;$$/alignas(64)&/' \
	  obj/Vmodel___024root.h >$@
	cp $@ obj/Vmodel___024root.h
endif
