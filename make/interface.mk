# Copies into the program the headers that it shares with its models: those that define a model's
# sy_model_entry, those of the bus, and all that they include. See csim/verilator/snapshot.h.

SHARED_WITH_MODELS := $(wildcard csim/bus/*.[ch]) base/random.h \
  csim/verilator/bench/grids_bench.h csim/verilator/bench/pins.h

$(ARCHIVE): $(BUILD)/obj/interface.o

$(BUILD)/obj/interface.o: $(BUILD)/obj/interface.c
	$(call show,CC)$(CC) $(C_OPTIONS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/interface.c: $(call find,base csim golden/isa,*.h) $(SHARED_WITH_MODELS) make/interface.mk | setup-build
	@mkdir -p $(@D)
	@$(CC) -I. -MM $(SHARED_WITH_MODELS) >$@.list
	$(call show,GEN){ echo '#include "csim/verilator/snapshot.h"'; \
	  echo 'const sy_header_text sy_interface_headers[] = {'; \
	  for name in $$(tr ' ' '\n' <$@.list | sed -n 's|^\./||; /\.h$$/p' | sort -u); do \
	    echo "{\"$$name\", (const unsigned char[]){"; \
	    od -An -v -tu1 $$name | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0}},'; \
	  done; \
	  echo '{0}};'; } >$@
