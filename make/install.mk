# The shared library, installation and packages. The installed program and library find their data
# in the nearest share/systole above them, so an installation may be moved as a whole.

PREFIX ?= /usr/local
DESTDIR ?=
# Within PREFIX. Debian, for one, wants lib/x86_64-linux-gnu.
LIB_FOLDER := lib

VERSION := $(shell sed -n 's/.*SY_VERSION "\(.*\)".*/\1/p' base/version.h)
ABI := 0

ifeq ($(shell uname -s),Darwin)
LIBRARY_LINK := libsystole.dylib
LIBRARY_FILE := libsystole.$(ABI).dylib
LIBRARY_OPTIONS := -dynamiclib -install_name @rpath/$(LIBRARY_FILE)
else
LIBRARY_LINK := libsystole.so
LIBRARY_FILE := libsystole.so.$(ABI)
LIBRARY_OPTIONS := -shared -Wl,-soname,$(LIBRARY_FILE)
endif

INSTALLED := $(SYSTOLE) $(BUILD)/$(LIBRARY_FILE) $(BUILD)/systole.1 $(BUILD)/systole.bash
INSTALLER = BUILD=$(BUILD) VERSION=$(VERSION) LIBRARY_FILE=$(LIBRARY_FILE) \
  LIBRARY_LINK=$(LIBRARY_LINK) LIB_FOLDER=$(LIB_FOLDER) packaging/install

.PHONY: library install uninstall installed dist deb
library: setup-build ## Build the shared library
	@$(MAKE) $(PARALLEL) $(BUILD)/$(LIBRARY_FILE)

# Only the public header gives its functions default visibility.
$(BUILD)/$(LIBRARY_FILE): $(call objects,harness/api/systole.c) $(ARCHIVE)
	$(call show,LINK)$(CC) $(LIBRARY_OPTIONS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
	@ln -sf $(LIBRARY_FILE) $(BUILD)/$(LIBRARY_LINK)

$(BUILD)/systole.1: $(SYSTOLE)
	$(call show,GEN)$< --man-page >$@

$(BUILD)/systole.bash: $(SYSTOLE) $(wildcard harness/presets/*)
	$(call show,GEN)$< --bash-completion >$@

installed: $(INSTALLED)
	@:
test-programs: $(INSTALLED)

install: setup-sim ## Install under PREFIX (/usr/local); DESTDIR stages it elsewhere
	@$(MAKE) $(PARALLEL) installed
	@$(INSTALLER) add $(call quote,$(PREFIX)) $(call quote,$(DESTDIR))

uninstall: ## Remove what make install added
	@$(INSTALLER) remove $(call quote,$(PREFIX)) $(call quote,$(DESTDIR))

dist: ## Pack the last commit as build/systole-VERSION.tar.gz
	@mkdir -p $(BUILD)
	@git diff --quiet HEAD || echo 'dist: changes that are not committed are left out' >&2
	git archive --prefix=systole-$(VERSION)/ -o $(BUILD)/systole-$(VERSION).tar.gz HEAD

deb: setup-deb ## Build a Debian package in build/
	@$(MAKE) $(PARALLEL) installed
	@BUILD=$(BUILD) VERSION=$(VERSION) MAKE=$(call quote,$(MAKE)) packaging/make-deb
