// The files of somebody's array, as an adapter, a .f list or a command line names them.
#ifndef SY_HARNESS_CHECK_ARRAY_ADAPTER_SOURCES_H
#define SY_HARNESS_CHECK_ARRAY_ADAPTER_SOURCES_H

#include "base/error.h"
#include "base/text.h"

// Starts as {0}.
typedef struct {
  sy_strings files, include_dirs, defines;
  sy_strings flags;  // the other options of lists, for Verilator
} sy_sources;

void sy_sources_free(sy_sources *sources);

// Adds a file, the matches of a pattern, or all that a .f list names. Paths start at `folder`.
sy_status sy_sources_add(sy_sources *sources, const char *folder, const char *name,
                         sy_error *error);
sy_status sy_sources_add_include(sy_sources *sources, const char *folder, const char *name,
                                 sy_error *error);

// Adds the options with which Verilator is to read them.
void sy_sources_flags(const sy_sources *sources, sy_strings *flags);

// Once all are added: there must be some, and in one language.
sy_status sy_sources_check(const sy_sources *sources, sy_error *error);
bool sy_sources_are_vhdl(const sy_sources *sources);

#endif
