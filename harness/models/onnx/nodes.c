// The operators that can be read. A quantized one is read as its float form, between a
// DequantizeLinear for each operand and a QuantizeLinear.
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/models/onnx/reader.h"

#define MICROSOFT "com.microsoft"
#define ANY SIZE_MAX

static const sy_onnx_value none;

static sy_status read_axis(sy_onnx_reader *r, int64_t *axis) {
  *axis = sy_onnx_integer(r, "axis", 1);
  r->out = r->in[0];
  if (!sy_onnx_integer(r, "block_size", 0)) return SY_OK;
  return SY_REFUSE(r->error, "it has a scale for each block");
}

static sy_status read_quantize(sy_onnx_reader *r) {
  int64_t axis = 0;
  const int type = (int)sy_clamp(sy_onnx_integer(r, "output_dtype", 0), 0, INT32_MAX);
  sy_onnx_integer(r, "saturate", 1);  // for 8-bit floats
  SY_TRY(read_axis(r, &axis));
  return sy_onnx_quantize(r, &r->out, &r->in[1], &r->in[2], type ? type : SY_ONNX_TYPE(UINT8),
                          axis);
}

static sy_status read_dequantize(sy_onnx_reader *r) {
  int64_t axis = 0;
  SY_TRY(read_axis(r, &axis));
  return sy_onnx_dequantize(r, &r->out, &r->in[1], &r->in[2], axis);
}

// ConvInteger and MatMulInteger: the operands, and then their zero points.
static sy_status read_integer_product(sy_onnx_reader *r) {
  const bool convolves = r->node->op_type[0] == 'C';
  SY_TRY(sy_onnx_dequantize(r, &r->in[0], &none, &r->in[2], 0));
  SY_TRY(sy_onnx_dequantize(r, &r->in[1], &none, &r->in[3], convolves ? 0 : 1));
  r->in[2] = r->in[3] = none;
  SY_TRY(convolves ? sy_onnx_read_conv(r) : sy_onnx_read_gemm(r));
  r->out.type = SY_ONNX_TYPE(INT32);
  r->out.unrounded = false;
  r->out.layer->gives_sums = true;
  return SY_OK;
}

typedef struct {
  const char *name;
  sy_onnx_node_reader *read;
  size_t least, most;  // inputs
  // Of a quantized operator's inputs: q is an operand with its scale and zero point, y the scale
  // and zero point of the result, and b a bias. The last letter repeats.
  const char *inputs;
  const char *domain;
} known_operator;

static const known_operator operators[] = {
    {"Conv", sy_onnx_read_conv, 2, .most = 3},
    {"Gemm", sy_onnx_read_gemm, 2, .most = 3},
    {"MatMul", sy_onnx_read_gemm, 2, .most = 2},
    {"MaxPool", sy_onnx_read_pool, 1, .most = 1},
    {"AveragePool", sy_onnx_read_pool, 1, .most = 1},
    {"GlobalMaxPool", sy_onnx_read_global_pool, 1, .most = 1},
    {"GlobalAveragePool", sy_onnx_read_global_pool, 1, .most = 1},
    {"ReduceMean", sy_onnx_read_mean, 1, .most = 2},
    {"Relu", sy_onnx_read_clip, 1, .most = 1},
    {"Clip", sy_onnx_read_clip, 1, .most = 3},
    {"Add", sy_onnx_read_arithmetic, 2, .most = 2},
    {"Sum", sy_onnx_read_arithmetic, 1, .most = ANY},
    {"Sub", sy_onnx_read_arithmetic, 2, .most = 2},
    {"Mul", sy_onnx_read_arithmetic, 2, .most = 2},
    {"Div", sy_onnx_read_arithmetic, 2, .most = 2},
    {"BatchNormalization", sy_onnx_read_norm, 5, .most = 5},
    {"Concat", sy_onnx_read_concat, 1, .most = ANY},
    {"Softmax", sy_onnx_read_softmax, 1, .most = 1},

    {"Constant", sy_onnx_read_constant, 0, .most = 0},
    {"ConstantOfShape", sy_onnx_read_filled, 1, .most = 1},
    {"Identity", sy_onnx_read_identity, 1, .most = 1},
    {"Dropout", sy_onnx_read_identity, 1, .most = 3},
    {"Flatten", sy_onnx_read_flatten, 1, .most = 1},
    {"Reshape", sy_onnx_read_reshape, 1, .most = 2},
    {"Squeeze", sy_onnx_read_squeeze, 1, .most = 2},
    {"Unsqueeze", sy_onnx_read_unsqueeze, 1, .most = 2},
    {"Shape", sy_onnx_read_shape, 1, .most = 1},
    {"Gather", sy_onnx_read_gather, 2, .most = 2},

    {"QuantizeLinear", read_quantize, 2, .most = 3},
    {"DequantizeLinear", read_dequantize, 2, .most = 3},
    {"QuantizeLinear", read_quantize, 2, 3, NULL, MICROSOFT},
    {"DequantizeLinear", read_dequantize, 2, 3, NULL, MICROSOFT},
    {"ConvInteger", read_integer_product, 2, .most = 4},
    {"MatMulInteger", read_integer_product, 2, .most = 4},
    {"QLinearConv", sy_onnx_read_conv, 8, 9, "qqyb", NULL},
    {"QLinearMatMul", sy_onnx_read_gemm, 8, 8, "qqy", NULL},
    {"QGemm", sy_onnx_read_gemm, 6, 9, "qqby", MICROSOFT},
    {"QLinearAdd", sy_onnx_read_arithmetic, 2, 8, "qqy", MICROSOFT},
    {"QLinearMul", sy_onnx_read_arithmetic, 2, 8, "qqy", MICROSOFT},
    {"QLinearAveragePool", sy_onnx_read_pool, 2, 5, "qy", MICROSOFT},
    {"QLinearGlobalAveragePool", sy_onnx_read_global_pool, 5, 5, "qy", MICROSOFT},
    {"QLinearConcat", sy_onnx_read_concat, 5, ANY, "yq", MICROSOFT},
    {"QLinearSoftmax", sy_onnx_read_softmax, 2, 5, "qy", MICROSOFT},
};

static const char *domain_of(const Onnx__NodeProto *node) {
  return node->domain && strcmp(node->domain, "ai.onnx") != 0 ? node->domain : "";
}

static const known_operator *find(const Onnx__NodeProto *node) {
  for (size_t i = 0; node->op_type && i < SY_LENGTH(operators); i++) {
    const known_operator *known = &operators[i];
    if (strcmp(node->op_type, known->name) == 0 &&
        strcmp(domain_of(node), known->domain ? known->domain : "") == 0)
      return known;
  }
  return NULL;
}

sy_onnx_name sy_onnx_node_name(const Onnx__NodeProto *node) {
  const bool named = node->name && node->name[0];
  return sy_onnx_shown(named || node->n_output == 0 ? node->name : node->output[0]);
}

// `lacking` has the names of each operator's nodes. Where a message cannot hold all, they are
// counted.
static void list_lacking(json_t *lacking, size_t room, sy_text *text) {
  const char *type = NULL;
  json_t *nodes = NULL;
  json_object_foreach(lacking, type, nodes) {
    const size_t end = text->length + room / json_object_size(lacking),
                 count = json_array_size(nodes);
    size_t shown = 0;
    sy_text_printf(text, "\n  %s:", type);
    for (; shown < count; shown++) {
      const char *name = json_string_value(json_array_get(nodes, shown));
      if (text->length + strlen(name) + sizeof " and 10000 more" > end) break;
      sy_text_printf(text, "%s %s", shown ? "," : "", name);
    }
    if (shown < count) sy_text_printf(text, shown ? " and %zu more" : " %zu nodes", count - shown);
  }
}

sy_status sy_onnx_refuse_unknown(const Onnx__GraphProto *graph, sy_error *error) {
  json_auto_t *lacking = json_object();
  for (size_t i = 0; i < graph->n_node; i++) {
    const Onnx__NodeProto *node = graph->node[i];
    if (find(node)) continue;
    char type[2 * sizeof(sy_onnx_name)];
    snprintf(type, sizeof type, "%s%s%s", sy_onnx_shown(domain_of(node)).text,
             domain_of(node)[0] ? "." : "", sy_onnx_shown(node->op_type).text);
    if (!json_object_get(lacking, type)) json_object_set_new(lacking, type, json_array());
    const sy_onnx_name name = sy_onnx_node_name(node);
    if (json_array_append_new(json_object_get(lacking, type), json_string(name.text)) != 0)
      return sy_out_of_memory(error);
  }
  if (json_object_size(lacking) == 0) return SY_OK;
  SY_AUTO(sy_text) text = {0};
  list_lacking(lacking, sizeof error->message * 3 / 4, &text);
  return SY_REFUSE(error, "Systole lacks these operators, at these nodes:%s",
                   sy_text_string(&text));
}

static sy_status read_quantized(sy_onnx_reader *r, const known_operator *known) {
  const bool filters_first = known->read == sy_onnx_read_conv || sy_onnx_integer(r, "transB", 0);
  const int type = r->in[known->inputs[0] == 'y' ? 2 : 0].type;
  sy_onnx_value scale = none, zero_point = none;
  size_t kept = 0, next = 0;
  for (const char *letter = known->inputs; next < r->in_count; letter += letter[1] != '\0') {
    sy_onnx_value *x = &r->in[next];
    next += *letter == 'q' ? 3 : *letter == 'y' ? 2 : 1;
    if (*letter == 'y') {
      scale = x[0];
      zero_point = x[1];
      continue;
    }
    if (*letter == 'q' && !sy_onnx_given(&x[1])) return SY_REFUSE(r->error, "it lacks a scale");
    if (*letter == 'q') SY_TRY(sy_onnx_dequantize(r, x, &x[1], &x[2], filters_first ? 0 : 1));
    r->in[kept++] = *x;
  }
  while (r->in_count > kept) r->in[--r->in_count] = none;
  SY_TRY(known->read(r));
  if (!sy_onnx_given(&scale)) return SY_OK;  // QGemm may give floats
  return sy_onnx_quantize(r, &r->out, &scale, &zero_point, type, 1);
}

sy_status sy_onnx_read_node(sy_onnx_reader *r) {
  const known_operator *known = find(r->node);
  if (r->in_count > known->most) return SY_REFUSE(r->error, "it has too many inputs");
  for (size_t i = 0; i < known->least; i++) {
    if (!sy_onnx_given(&r->in[i])) return SY_REFUSE(r->error, "it lacks input %zu", i);
  }
  r->attributes_read = 0;
  SY_TRY(known->inputs ? read_quantized(r, known) : known->read(r));
  for (size_t i = 0; i < r->node->n_attribute; i++) {
    if (i < 64 && r->attributes_read >> i & 1) continue;
    return SY_REFUSE(r->error, "Systole cannot follow its attribute '%s'",
                     sy_onnx_shown(r->node->attribute[i]->name).text);
  }
  return SY_OK;
}
