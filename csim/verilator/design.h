// The user's Verilog. Verilator reads it where it lies, through links in the staging folder, so the
// names in a model are the same for every copy. Only Verilator knows which files a list or an
// include brings in: its dependency file names them.
#ifndef SY_CSIM_VERILATOR_DESIGN_H
#define SY_CSIM_VERILATOR_DESIGN_H

#include <time.h>

#include "csim/verilator/model.h"

#define SY_VERILOG_FILE_LIMIT ((size_t)1 << 30)  // bytes; a netlist may be large

typedef struct {
  const sy_model_spec *spec;
  sy_strings links, folders;  // in parallel: a link's name, and the resolved path it stands for
  sy_strings arguments;       // for Verilator
  sy_text list;               // as Verilator gets it
  bool list_is_rewritten;
  sy_strings candidates;  // the Verilog files in those folders
  sy_digest outline;      // of all that is known without Verilator. It selects a dependency file
  struct timespec opened;

  // Of the files that Verilator reads.
  sy_strings files, paths;  // as Verilator names them, and as the user does
  sy_digest contents;       // for the model's key
  sy_digest rtl_hash;       // for results
} sy_design;

// Free the design also after a failure.
sy_status sy_design_open(const sy_model_spec *spec, sy_design *design, sy_error *error);
void sy_design_free(sy_design *design);

// For a file as Verilator names it: the folder whose link it starts with or NULL, and its path.
const char *sy_design_folder_of(const sy_design *design, const char *name);
sy_status sy_design_path_of(const sy_design *design, const char *name, sy_path *path,
                            sy_error *error);

// Whether the list may hold more than the names of files.
bool sy_design_has_options(const sy_design *design);

// A link that is there already stays.
sy_status sy_make_link(const char *folder, const char *name, const char *target, sy_error *error);

sy_status sy_design_link(const sy_design *design, const char *staging, sy_error *error);

// dependencies.c reads the files that a dependency file of Verilator's --MP names.
sy_status sy_design_read(sy_design *design, const char *dependencies, sy_error *error);

// Whether any of those may have changed since the design was opened.
bool sy_design_was_edited(const sy_design *design);

// Warns of each source in the list's folder that was not read.
void sy_design_warn(const sy_design *design);

// Appends a line of Verilator's output, with the user's paths in place of the links.
void sy_design_translate(const sy_design *design, const char *line, size_t length, sy_text *text);

#endif
