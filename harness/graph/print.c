#include "harness/graph/print.h"

#include <inttypes.h>

#include "golden/isa/format.h"
#include "harness/graph/rect.h"

static const char *const roles[] = {"input", "temporary", "output", "state"};

static const char *type_of(const sy_tensor *tensor) {
  return tensor->int4 ? "int4" : sy_type_names[tensor->type];
}

static void print_argument(const char *name, sy_output_argument argument, sy_text *text) {
  if (argument.per_column) {
    sy_text_printf(text, " %s=%%%zu", name, argument.per_column);
  } else if (argument.present) {
    sy_text_printf(text, " %s=%" PRId32, name, argument.for_all);
  }
}

static void print_if_set(const char *name, double value, sy_text *text) {
  if (value != 0) sy_text_printf(text, " %s=%g", name, value);
}

static void print_attention(const sy_operator *op, sy_text *text) {
  const sy_attention_form *form = &op->attention;
  sy_text_printf(text, " heads=%" PRId64 " kv_heads=%" PRId64 "%s%s probability_bits=%d",
                 form->heads, form->kv_heads, form->causal ? " causal" : "",
                 form->cross ? " cross" : "", op->two_bytes ? 16 : 8);
  print_if_set("window", (double)form->window, text);
  print_if_set("divisor", form->divisor, text);
  print_if_set("cap", form->cap, text);
  print_if_set("buckets", (double)form->buckets, text);
  print_if_set("latent_width", (double)form->latent_width, text);
}

static void print_pair(const char *name, int64_t down, int64_t across, sy_text *text) {
  sy_text_printf(text, " %s=%" PRId64 "x%" PRId64, name, down, across);
}

static void print_images(const sy_operator *op, sy_text *text) {
  static const char *const poolings[] = {"max", "average", "padded_average"};
  const sy_levels *levels = &op->image.levels;
  sy_text_printf(text, " %s %s", type_of(&op->tensor), roles[op->tensor.role]);
  print_pair("image", op->image.height, op->image.width, text);
  if (op->kind == SY_OPERATOR_POOL) sy_text_printf(text, " %s", poolings[op->pooling]);
  if (sy_has_windows(op)) {
    print_pair("taps", op->down.taps, op->across.taps, text);
    print_pair("stride", op->down.stride, op->across.stride, text);
    print_pair("dilation", op->down.dilation, op->across.dilation, text);
    print_pair("before", op->down.before, op->across.before, text);
    print_pair("after", op->down.after, op->across.after, text);
  }
  print_if_set("groups", (double)op->filters.groups, text);
  if (levels->type == SY_TYPE_S32) return;
  sy_text_printf(text, " scale=%g zero_point=%" PRId32 " range=%" PRId32 "..%" PRId32,
                 levels->scale, levels->zero_point, levels->low, levels->high);
}

static void print_settings(const sy_operator *op, sy_text *text) {
  static const char *const activations[] = {"gelu", "gelu_tanh", "silu", "relu"};
  if (op->image.count > 0) {
    print_images(op, text);
  } else if (op->kind == SY_OPERATOR_TENSOR) {
    sy_text_printf(text, " %s %s", type_of(&op->tensor), roles[op->tensor.role]);
  } else if (op->kind == SY_OPERATOR_POSITIONS) {
    sy_text_printf(text, " base=%g stretch=%g", op->rope.base, op->rope.stretch);
    print_if_set("gain", op->rope.gain, text);
    print_if_set("unturned", (double)op->rope.unturned, text);
  } else if (op->kind == SY_OPERATOR_MATMUL) {
    sy_text_printf(text, " count=%" PRId64 "%s", op->matmul.count,
                   op->matmul.w_transposed ? " transposed" : "");
    print_argument("bias", op->matmul.bias, text);
    print_argument("multiplier", op->matmul.multiplier, text);
    print_argument("shift", op->matmul.shift, text);
  } else if (op->outliers > 0) {
    sy_text_printf(text, " outliers=%" PRId64, op->outliers);
  } else if (op->kind == SY_OPERATOR_LINEAR) {
    sy_text_printf(text, " %s column_shift=%" PRId64 " row_shift=%" PRId64,
                   op->int4    ? "int4"
                   : op->split ? "split"
                               : "s8",
                   op->parameters->integer.column_shift, op->parameters->integer.row_shift);
  } else if (op->kind == SY_OPERATOR_NORM) {
    sy_text_printf(text, " %s epsilon=%g", op->norm.rms ? "rms" : "layer", op->norm.epsilon);
    print_if_set("head_width", (double)op->norm.head_width, text);
  } else if (op->kind == SY_OPERATOR_ACTIVATION) {
    sy_text_printf(text, " %s", activations[op->activation]);
  } else if (op->kind == SY_OPERATOR_ATTENTION) {
    print_attention(op, text);
  } else if (op->kind == SY_OPERATOR_ROUTE) {
    sy_text_printf(text, " chosen=%" PRId64 "%s", op->routing.chosen,
                   op->routing.renormalized ? " renormalized" : "");
  } else if (op->kind == SY_OPERATOR_ROW) {
    sy_text_printf(text, " row=%" PRId64, op->row);
  }
  print_if_set("cap", op->cap, text);
  if (op->parameters && op->parameters->affine.shift > 0) {
    sy_text_printf(text, " scale_shift=%" PRId64, op->parameters->affine.shift);
  }
}

// A switch, so that the C compiler finds a kind that is missing.
static const char *name_of(sy_operator_kind kind) {
  // clang-format off
  switch (kind) {
    case SY_OPERATOR_TENSOR: return "tensor";
    case SY_OPERATOR_CACHE: return "cache";
    case SY_OPERATOR_POSITIONS: return "positions";
    case SY_OPERATOR_MATMUL: return "matmul";
    case SY_OPERATOR_QUANTIZE: return "quantize";
    case SY_OPERATOR_LINEAR: return "linear";
    case SY_OPERATOR_NORM: return "norm";
    case SY_OPERATOR_ACTIVATION: return "activation";
    case SY_OPERATOR_CAP: return "cap";
    case SY_OPERATOR_ADD: return "add";
    case SY_OPERATOR_ROPE: return "rope";
    case SY_OPERATOR_JOIN: return "join";
    case SY_OPERATOR_REMEMBER: return "remember";
    case SY_OPERATOR_ATTENTION: return "attention";
    case SY_OPERATOR_ROUTE: return "route";
    case SY_OPERATOR_MIX: return "mix";
    case SY_OPERATOR_ROW: return "row";
    case SY_OPERATOR_MEAN: return "mean";
    case SY_OPERATOR_STORE: return "store";
    case SY_OPERATOR_COLUMNS: return "columns";
    case SY_OPERATOR_GATHER: return "gather";
    case SY_OPERATOR_CONVOLUTION: return "convolution";
    case SY_OPERATOR_POOL: return "pool";
    case SY_OPERATOR_RESCALE: return "rescale";
    case SY_OPERATOR_CONCATENATION: return "concatenation";
    case SY_OPERATOR_COUNT: break;
  }
  // clang-format on
  return "none";
}

void sy_print_operators(const sy_operator_graph *graph, sy_text *text) {
  for (sy_value value = 1; value <= graph->operators.count; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    sy_text_printf(text, "%%%zu = %s(", value, name_of(op->kind));
    for (size_t i = 0; i < SY_MAX_OPERANDS; i++) {
      if (op->in[i]) sy_text_printf(text, "%s%%%zu", i > 0 ? ", " : "", op->in[i]);
    }
    sy_text_printf(text, ") [%" PRId64 " x %" PRId64 "]", op->rows, op->cols);
    print_settings(op, text);
    sy_text_printf(text, "  # %s%s\n", op->scope, op->name);
  }
}

static void print_mask(const char *name, sy_mask mask, sy_text *text) {
  if (mask.on)
    sy_text_printf(text, " %s=%" PRId64 "+%" PRId64 "*row", name, mask.length, mask.step);
}

static void print_kernel(const sy_kernel_graph *graph, const sy_kernel *kernel, sy_text *text) {
  static const char *const views[] = {"", "", " per row", " per column", " scalar"};
  static const char *const functions[] = {"convolve", "max", "sum"};
  sy_text_printf(text, "%s [%" PRId64 " x %" PRId64 "]", graph->ops[kernel->op].name, kernel->rows,
                 kernel->cols);
  if (kernel->k > 0) sy_text_printf(text, " in0=a*w%s", kernel->w_transposed ? "^T" : "");
  if (kernel->windows.channels > 0)
    sy_text_printf(text, " in0=%s(images)", functions[kernel->windows.function]);
  print_mask("valid", kernel->mask, text);
  print_mask("a_valid", kernel->a_zeros, text);
  if (kernel->reduction != SY_REDUCTION_NONE) {
    sy_text_printf(text, " reduce=%s(%s)", sy_reduction_names[kernel->reduction],
                   sy_source_names[kernel->reduce_from]);
  }
  sy_use uses[SY_MAX_USES];
  for (size_t i = 0, count = sy_kernel_uses(kernel, uses); i < count; i++) {
    const sy_rect rect = uses[i].rect;
    sy_text_printf(text, "\n  %s: t%zu[%" PRId64 ":%" PRId64 ", %" PRId64 ":%" PRId64 "]%s",
                   uses[i].name, uses[i].view->tensor, rect.top, rect.bottom, rect.left, rect.right,
                   views[uses[i].view->kind]);
  }
  for (const sy_step *step = kernel->step; step < kernel->step + kernel->steps; step++) {
    sy_text_printf(text, "\n  r%" PRId64 " = %s(%s, %s, %s) imm=%" PRId64 " shift=%" PRId64,
                   step->dest, sy_function_names[step->function], sy_source_names[step->a],
                   sy_source_names[step->b], sy_source_names[step->s], step->imm, step->shift);
    if (step->function == SY_FUNCTION_TABLE)
      sy_text_printf(text, " t%zu", graph->tables[step->table]);
  }
}

void sy_print_kernels(const sy_kernel_graph *graph, sy_text *text) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    sy_text_printf(text, "t%zu = [%" PRId64 " x %" PRId64 "] %s %s  # %s\n", i, tensor->rows,
                   tensor->cols, type_of(tensor), roles[tensor->role], tensor->name);
  }
  for (size_t i = 0; i < graph->kernel_count; i++) {
    sy_text_printf(text, "\nkernel %zu: ", i);
    print_kernel(graph, &graph->kernels[i], text);
    sy_text_printf(text, "\n");
  }
}
