// What a workload provides. To add one, define an sy_workload in a file of its own, and name it in
// SY_WORKLOADS in workload.c.
//
// A run calls open, then for each graph: build without data (to refuse a run that is too large
// before it allocates), build with data, and finish. Then it calls close. Workers repeat the
// steps for each graph in copies of the process, so the next graph may depend on outputs, but not
// on counters.
#ifndef SY_HARNESS_WORKLOADS_WORKLOAD_H
#define SY_HARNESS_WORKLOADS_WORKLOAD_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/notices.h"
#include "base/options/option.h"
#include "harness/graph/kernels.h"
#include "harness/graph/operators.h"
#include "harness/machine/system.h"

typedef struct {
  const sy_option_value *options;  // in the order of the workload's table
  const sy_machine *machine;
  sy_system system;
  uint64_t seed;
  const char *data_dir;  // the folder that holds the product's data files
  int64_t max_memory;    // bytes; for what open allocates. The run itself limits the graphs
  bool predicts;         // no graph will need data
  bool as_stimulus;  // for the regression, which also runs what no model would: an encoder's decode
  sy_notices notices;
  void *state;         // whatever open left here
  size_t graph_index;  // from 0, for a workload that asks for more graphs
  // Open sets this if the graphs are a list of separate layers. All their sizes are then checked
  // before the first one runs, and ops of one name stay apart.
  size_t graph_count;
  int64_t passes;  // open sets this to the most that a model makes, if that is more than one
  // In a worker's copy of the run, whose outputs may be golden's. Finish then shows nothing: it has
  // no notices and no out_dir, its findings are dropped, and it must use no other way out.
  bool runs_ahead;
} sy_request;

// A graph that ran and passed its check, or whose figures were predicted.
typedef struct {
  const sy_kernel_graph *graph;
  // By tensor: what the chip left in each output and state tensor, dense and row-major. NULL for
  // other tensors, and NULL as a whole when no values were computed.
  void *const *outputs;
  const uint64_t *counters;  // of this graph alone, by sy_counter
  double seconds;            // its cycles at clock_mhz
  const char *out_dir;       // where to write files of results; NULL when none are wanted
} sy_graph_result;

// What the chip left in the tensor of an operator. A cache has three in a row for each sequence:
// keys, values and key peaks. NULL when no values were computed.
void *const *sy_outputs_of(const sy_graph_result *result, sy_value value);

// What a workload adds to the report. It lasts over all graphs, whose counters are summed and whose
// ops are merged by name.
typedef struct {
  json_t *fields;    // an object, merged into the summary
  json_t *lines;     // strings that the terminal shows under the table
  json_t *warnings;  // strings for the terminal and the summary
  bool again;        // set by finish to have one more graph built and run
  bool streams;      // set by finish once results show as they come: progress would break into them
} sy_findings;

// Appends to findings->lines or findings->warnings.
void sy_findings_say(json_t *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef struct {
  const char *name;
  const char *help;      // one line
  const char *examples;  // whole commands, each ending in a newline
  const sy_option *options;
  size_t option_count;
  // How it may be split over chips: into rings, then also with a second kind of ring, then also
  // into a pipeline.
  enum { SY_SPLITS_NOT, SY_SPLITS_TENSORS, SY_SPLITS_HALVES, SY_SPLITS_LAYERS } splits;
  bool swaps;  // its graphs are plain matrix products, so it takes dataflow=is

  // Only build is required. Unless the graph is with_data, it allocates nothing as large as a
  // tensor. The caller calls close whether or not open succeeded. Bad options are SY_ERROR_INPUT.
  sy_status (*open)(sy_request *request, sy_error *error);
  sy_status (*build)(const sy_request *request, sy_operator_graph *g, sy_error *error);
  sy_status (*finish)(const sy_request *request, const sy_graph_result *result,
                      sy_findings *findings, sy_error *error);
  void (*close)(void *state);
} sy_workload;

// Both levels of one graph. The kernels borrow the data of the operators.
typedef struct {
  sy_operator_graph operators;
  sy_kernel_graph kernels;
} sy_graphs;

// Has the workload build its operators, and lowers them. Free the graphs also after a failure.
sy_status sy_workload_build(const sy_workload *workload, const sy_request *request, bool with_data,
                            sy_graphs *graphs, sy_error *error);
void sy_graphs_free(sy_graphs *graphs);

// Both return NULL when there is no such workload.
const sy_workload *sy_workload_at(size_t index);
const sy_workload *sy_workload_find(const char *name);

#endif
