// Each reader parses its input, uses the result as the product would, and frees it.
#include "tests/support/readers.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "csim/verilator/design.h"
#include "golden/isa/text.h"
#include "harness/campaigns/regress/baseline.h"
#include "harness/campaigns/regress/totals.h"
#include "harness/campaigns/sweep/axes.h"
#include "harness/check_array/adapter/adapter.h"
#include "harness/compiler/lower/lower.h"
#include "harness/graph/evaluate.h"
#include "harness/machine/file.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/layer_list/layer_list.h"
#include "harness/models/matrix/matrix_file.h"
#include "harness/models/onnx/network.h"
#include "harness/report/page/chart.h"
#include "harness/run/spec.h"

static const sy_notices silence;

static sy_status print_instruction(void *text, const sy_instruction *instruction, sy_error *error) {
  sy_instruction_print(instruction, text);
  return sy_text_status(text, error);
}

// Whatever was printed must parse, and print the same again. The status of a breach is one that no
// bad input may give.
static sy_status check_round_trip(const sy_text *printed, sy_error *error) {
  sy_text again = {0};
  sy_text_printf(&again, "%s\n", SY_PROGRAM_TEXT_HEAD);
  const sy_sink sink = {print_instruction, &again};
  const bool same =
      sy_program_parse(printed->data, printed->length, "printed", &sink, error) == SY_OK &&
      strcmp(printed->data, again.data) == 0;
  sy_text_free(&again);
  return same ? SY_OK : sy_fail(error, SY_ERROR_HARDWARE, "no round trip: %s", printed->data);
}

static sy_status read_program(const reader_input *input, sy_error *error) {
  sy_text printed = {0};
  sy_text_printf(&printed, "%s\n", SY_PROGRAM_TEXT_HEAD);
  const sy_sink sink = {print_instruction, &printed};
  sy_status status = sy_program_parse(input->bytes, input->count, input->path, &sink, error);
  if (status == SY_OK) status = check_round_trip(&printed, error);
  sy_text_free(&printed);
  return status;
}

static sy_status read_words(const reader_input *input, sy_error *error) {
  uint64_t *words = malloc(input->count + 1);
  if (!words) return sy_out_of_memory(error);
  memcpy(words, input->bytes, input->count);
  sy_instruction instruction;
  sy_text printed = {0};
  sy_status status = sy_decode(words, input->count / 8, &instruction, error);
  if (status == SY_OK) {
    sy_text_printf(&printed, "%s\n", SY_PROGRAM_TEXT_HEAD);
    sy_instruction_print(&instruction, &printed);
    status = check_round_trip(&printed, error);
  }
  sy_text_free(&printed);
  free(words);
  return status;
}

static sy_status read_machine(const reader_input *input, sy_error *error) {
  sy_settings settings = {0};
  sy_machine machine;
  SY_TRY(sy_settings_load(&settings, input->path, input->folder, silence, error));
  return sy_settings_resolve(&settings, &machine, error);
}

static sy_status split(const reader_input *input, sy_strings *words, sy_arguments *arguments,
                       sy_error *error) {
  const sy_workload *gemm = sy_workload_find("gemm");
  const sy_option_table own = {gemm->name, gemm->options, gemm->option_count};
  const sy_option_table *const tables[] = {&own,
                                           &sy_machine_options,
                                           &sy_system_options,
                                           &sy_device_options,
                                           &sy_run_options,
                                           &sy_trace_options,
                                           &sy_output_options,
                                           &sy_batch_options,
                                           NULL};
  sy_strings_add(words, "gemm");
  sy_strings_add_words(words, input->bytes);
  return sy_arguments_split((int)words->count, words->items, tables, arguments, error);
}

static sy_status read_arguments(const reader_input *input, sy_error *error) {
  const sy_workload *gemm = sy_workload_find("gemm");
  sy_strings words = {0};
  sy_arguments arguments = {0};
  sy_run_spec spec = {0};
  size_t jobs = 0;
  sy_batch_shard shard;
  sy_status status = split(input, &words, &arguments, error);
  if (status == SY_OK) status = sy_batch_options_read(&arguments, &jobs, &shard, error);
  if (status == SY_OK)
    status = sy_run_spec_read(gemm, &arguments, input->folder, silence, &spec, error);
  sy_run_spec_free(&spec);
  free(arguments.items);
  sy_strings_free(&words);
  return status;
}

// The product refuses a large matrix by --max-memory, before it reads the elements.
static sy_status read_matrix(const reader_input *input, sy_error *error) {
  const sy_matrix_role role = {INT8_MIN, INT8_MAX, "weights are int8", "w|weights", false, false};
  sy_matrix_file file;
  void *data = NULL;
  sy_status status = sy_matrix_file_open(input->path, role, &file, error);
  if (status == SY_OK) status = sy_check_memory(file.rows * file.cols, 1 << 24, "it", error);
  if (status == SY_OK) status = sy_matrix_file_read(&file, SY_TYPE_S8, &data, error);
  free(data);
  sy_matrix_file_close(&file);
  return status;
}

static sy_status read_topology(const reader_input *input, sy_error *error) {
  sy_topology topology = {0};
  const sy_status status = sy_topology_read(input->path, 3, &topology, error);
  sy_topology_free(&topology);
  return status;
}

static bool is_small(const sy_operator_graph *g) {
  double work = 0;
  for (size_t i = 0; i < g->operators.count; i++) {
    const sy_operator *op = &g->operators.items[i];
    const double down = (double)(op->down.taps * op->down.dilation + op->down.stride);
    const double across = (double)(op->across.taps * op->across.dilation + op->across.stride);
    work += (double)op->rows * (double)op->cols * (1 + down * across);
  }
  return work < 1e5;
}

sy_status evaluate_network(const char *path, const char *input, const char *output, bool if_small,
                           sy_error *error) {
  const sy_onnx_source source = {path, input, .max_memory = INT64_C(1) << (if_small ? 26 : 32)};
  SY_AUTO_CLOSE(sy_onnx_network) network = {0};
  SY_AUTO(sy_operator_graph) shapes = {0};
  SY_AUTO(sy_graphs) graphs = {.operators.with_data = true};
  SY_AUTO(sy_values) values = {0};
  SY_TRY(sy_onnx_network_read(&source, &network, error));
  SY_TRY(sy_onnx_network_add(&network, &shapes, error));
  SY_TRY(sy_operator_graph_validate(&shapes, error));
  if (if_small && !is_small(&shapes)) return SY_OK;
  SY_TRY(sy_onnx_network_add(&network, &graphs.operators, error));
  SY_TRY(sy_lower(&graphs.operators, 16, false, &graphs.kernels, error));
  SY_TRY(sy_evaluate(&graphs.kernels, false, &values, error));
  const size_t result = sy_first_tensor_of(&graphs.kernels, network.output.layer->result);
  return sy_onnx_output_write(&network, values.data[result], output, error);
}

static sy_status read_onnx(const reader_input *input, sy_error *error) {
  sy_path output;
  SY_TRY(sy_path_join(&output, input->folder, "output.npy", error));
  return evaluate_network(input->path, NULL, output.text, true, error);
}

static sy_status read_history(const reader_input *input, sy_error *error) {
  sy_history *history = calloc(1, sizeof *history);
  if (!history) return sy_out_of_memory(error);
  const sy_status status = sy_history_read(input->path, 3, history, error);
  free(history);
  return status;
}

static sy_status read_lists(const reader_input *input, sy_error *error) {
  sy_strings words = {0};
  sy_arguments arguments = {0}, last = {0};
  sy_axes axes = {0};
  sy_status status = split(input, &words, &arguments, error);
  if (status == SY_OK) status = sy_axes_read(&arguments, input->folder, silence, &axes, error);
  if (status == SY_OK) status = sy_axes_arguments(&axes, axes.points - 1, &last, error);
  if (status == SY_OK) json_decref(sy_axes_point_json(&axes, axes.points - 1));
  sy_axes_free(&axes);
  free(last.items);
  free(arguments.items);
  sy_strings_free(&words);
  return status;
}

static sy_status read_config(const reader_input *input, sy_error *error) {
  sy_transformer transformer;
  return sy_transformer_read(input->path, &transformer, error);
}

static sy_status read_safetensors(const reader_input *input, sy_error *error) {
  sy_safetensors tensors = {0};
  sy_stored_tensor tensor;
  float values[6];
  sy_status status = sy_safetensors_open(input->folder, &tensors, error);
  if (status == SY_OK) status = sy_safetensors_find(&tensors, "w", 2, 3, &tensor, error);
  if (status == SY_OK) status = sy_safetensors_read(&tensor, 0, 6, values, error);
  sy_safetensors_close(&tensors);
  return status;
}

static sy_status read_tokens(const reader_input *input, sy_error *error) {
  const sy_transformer transformer = {.vocabulary = 1000, .positions = 64};
  sy_tokens tokens = {0};
  const sy_status status =
      sy_tokens_parse(input->bytes, input->count, &transformer, &tokens, error);
  free(tokens.items);
  return status;
}

// The file is both the vocabulary and the text that is cut into its tokens.
static sy_status read_vocabulary(const reader_input *input, sy_error *error) {
  sy_checkpoint checkpoint = {
      .transformer = {&sy_bert_family, .head = SY_HEAD_MEAN, .vocabulary = 1000, .positions = 64}};
  SY_TRY(sy_path_format(&checkpoint.tensors.folder, error, "%s", input->folder));
  sy_tokens tokens = {0};
  sy_pass pass;
  const sy_status status =
      sy_calibration_tokens(&checkpoint, input->path, &silence, &tokens, &pass, error);
  free(tokens.items);
  return status;
}

static sy_status read_adapter(const reader_input *input, sy_error *error) {
  sy_adapter adapter;
  const sy_status status = sy_adapter_read(input->path, &adapter, error);
  sy_adapter_free(&adapter);
  return status;
}

static sy_status read_sources(const reader_input *input, sy_error *error) {
  const sy_model_spec spec = {.source_dir = input->folder, .list = "systole.f"};
  sy_design design;
  const sy_status status = sy_design_open(&spec, &design, error);
  sy_design_free(&design);
  return status;
}

static sy_status read_baseline(const reader_input *input, sy_error *error) {
  json_t *baseline = NULL;
  SY_TRY(sy_baseline_read(input->path, &baseline, error));
  json_decref(baseline);
  return SY_OK;
}

static sy_status read_journal(const reader_input *input, sy_error *error) {
  sy_path out;
  SY_TRY(sy_path_join(&out, input->folder, "merged", error));
  sy_strings folders = {0};
  sy_strings_add(&folders, "%s", input->folder);
  sy_journal journal;
  json_t *summary = NULL;
  sy_text text = {0};
  sy_status status = sy_journal_merge(&folders, out.text, &journal, error);
  if (status == SY_OK) status = sy_regress_summarize(&journal, &summary, error);
  if (status == SY_OK) sy_regress_render(summary, &text);
  sy_text_free(&text);
  json_decref(summary);
  sy_journal_close(&journal);
  sy_strings_free(&folders);
  sy_error ignored;
  sy_remove_tree(out.text, &ignored);
  return status;
}

const reader readers[] = {
    {"program", "program.txt", read_program, false},
    {"instruction", "words", read_words, false},
    {"machine", "machine.ini", read_machine, false},
    {"scalesim", "machine.cfg", read_machine, false},
    {"arguments", "arguments", read_arguments, true},
    {"npy", "w.npy", read_matrix, false},
    {"npz", "w.npz", read_matrix, false},
    {"matrix-csv", "w.csv", read_matrix, false},
    {"topology", "topology.csv", read_topology, false},
    {"onnx", "model.onnx", read_onnx, false},  // which itself stays in its folder
    {"history", "cycles.csv", read_history, false},
    {"lists", "arguments", read_lists, true},
    {"config", "config.json", read_config, false},
    {"safetensors", "model.safetensors", read_safetensors, false},
    {"safetensors-index", "model.safetensors.index.json", read_safetensors, true},
    {"tokens", "tokens.txt", read_tokens, false},
    {"vocabulary", "vocab.json", read_vocabulary, false},
    {"adapter", "adapter.ini", read_adapter, true},
    {"sources", "systole.f", read_sources, true},
    {"baseline", "baseline.txt", read_baseline, false},
    {"journal", "journal.jsonl", read_journal, true},
    {NULL, NULL, NULL, false},
};

// A slash stays allowed where it is part of a comment. A zero byte would be UTF-16, and \u an
// escape in JSON: either could hide one.
static bool may_leave_folder(const char *text, size_t count) {
  if (strlen(text) < count || strstr(text, "..") || strstr(text, "\\u")) return true;
  for (const char *slash = strchr(text, '/'); slash; slash = strchr(slash + 1, '/')) {
    const bool is_fraction = slash > text && slash[-1] >= '0' && slash[-1] <= '9';
    if (!is_fraction && !strchr(" /*\n", slash[1])) return true;
  }
  return false;
}

sy_status reader_run(const reader *self, const char *folder, const uint8_t *bytes, size_t count,
                     sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, self->file, error));
  SY_TRY(sy_write_file(path.text, bytes, count, error));
  char *text = calloc(count + 1, 1);
  if (!text) return sy_out_of_memory(error);
  if (count > 0) memcpy(text, bytes, count);
  sy_status status = SY_OK;
  if (self->follows_paths && may_leave_folder(text, count)) {
    status = sy_fail(error, SY_ERROR_INPUT, "the input may name a file outside its folder");
  } else {
    status = self->read(&(reader_input){folder, path.text, text, count}, error);
  }
  free(text);
  return status;
}
