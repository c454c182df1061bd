// Walks a graph from its input, through its nodes in their order, to its outputs.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/models/onnx/reader.h"

#define MAX_FILE_BYTES ((size_t)INT32_MAX)  // as for any protobuf message

typedef struct {
  sy_onnx_reader reader;
  const Onnx__GraphProto *graph;
  json_t *places, *readers;  // by name: its place in `values`, and how often it is read
  SY_ARRAY(sy_onnx_value) values;
  SY_ARRAY(sy_onnx_value) inputs;  // of the node under way
} walk;

static void walk_free(walk *w) {
  json_decref(w->places);
  json_decref(w->readers);
  free(w->values.items);
  free(w->inputs.items);
}

static const char *or_empty(const char *name) { return name ? name : ""; }

static sy_status set_number(json_t *table, const char *name, int64_t number, sy_error *error) {
  if (json_object_set_new_nocheck(table, or_empty(name), json_integer(number)) == 0) return SY_OK;
  return sy_out_of_memory(error);
}

static int64_t readers_of(const walk *w, const char *name) {
  return json_integer_value(json_object_get(w->readers, or_empty(name)));
}

static sy_status count_reader(walk *w, const char *name) {
  if (!name || !name[0]) return SY_OK;
  return set_number(w->readers, name, readers_of(w, name) + 1, w->reader.error);
}

// A node that only asks for a shape does not stand in the way of folding.
static sy_status count_readers(walk *w) {
  for (size_t i = 0; i < w->graph->n_node; i++) {
    const Onnx__NodeProto *node = w->graph->node[i];
    for (size_t j = 0; j < node->n_input && strcmp(node->op_type, "Shape") != 0; j++)
      SY_TRY(count_reader(w, node->input[j]));
  }
  for (size_t i = 0; i < w->graph->n_output; i++)
    SY_TRY(count_reader(w, w->graph->output[i]->name));
  return SY_OK;
}

static sy_status define(walk *w, const char *name, sy_onnx_value value) {
  sy_error *error = w->reader.error;
  if (json_object_get(w->places, or_empty(name)))
    return SY_REFUSE(error, "two tensors are called '%s'", sy_onnx_shown(name).text);
  value.shared |= readers_of(w, name) > 1;
  SY_TRY(set_number(w->places, name, (int64_t)w->values.count, error));
  return SY_PUSH(&w->values, value, error);
}

static sy_status look_up(const walk *w, const char *name, sy_onnx_value *value) {
  const json_t *place = json_object_get(w->places, or_empty(name));
  if (!place || !w->values.items) {
    return SY_REFUSE(w->reader.error,
                     "it reads '%s', which no input, constant or earlier node gives",
                     sy_onnx_shown(name).text);
  }
  *value = w->values.items[json_integer_value(place)];
  return SY_OK;
}

// A side that the file leaves open is 0.
static sy_status declared(sy_onnx_reader *r, const Onnx__ValueInfoProto *info,
                          sy_onnx_value *value) {
  const Onnx__TypeProto *type = info->type;
  if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE || !type->tensor_type->shape)
    return SY_REFUSE(r->error, "the input '%s' has no shape", sy_onnx_shown(info->name).text);
  const Onnx__TensorShapeProto *shape = type->tensor_type->shape;
  int64_t sides[SY_ONNX_MAX_RANK] = {0};
  for (size_t i = 0; i < shape->n_dim && i < SY_ONNX_MAX_RANK; i++) {
    if (shape->dim[i]->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
      sides[i] = sy_max(shape->dim[i]->dim_value, 0);
  }
  *value = (sy_onnx_value){.type = type->tensor_type->elem_type};
  return sy_onnx_shape_of(r, sides, shape->n_dim, &value->shape);
}

// The array decides the batch and the open sides. It may also be one image, without that axis.
static sy_status open_input_file(sy_onnx_reader *r, const sy_onnx_source *source,
                                 sy_onnx_value *x) {
  sy_matrix_file *file = &r->network->input_file;
  sy_matrix_role role = {INT64_MIN, INT64_MAX, "inputs lie within 2^63 of zero",
                         "x|input", true,      true};
  if (sy_onnx_is_byte(x->type)) {
    const int32_t lift = sy_onnx_lift(x->type);
    role =
        (sy_matrix_role){-lift, UINT8_MAX - lift, "the model reads bytes", "x|input", false, true};
  }
  SY_TRY(sy_matrix_file_open(source->input_path, role, file, r->error));
  if (file->dimensions > SY_MAX_SIDES)
    return SY_REFUSE(r->error, "%s has more than %d axes", file->path, SY_MAX_SIDES);
  const int lacks = x->shape.rank - file->dimensions;
  bool fits = lacks == 0 || lacks == 1;
  sy_onnx_shape shape = x->shape;
  for (int i = 0; fits && i < shape.rank; i++) {
    const int64_t side = i < lacks ? 1 : file->sides[i - lacks];
    fits = side == shape.sides[i] || shape.sides[i] == 0 || (i == 0 && shape.rank > 1);
    shape.sides[i] = side;
  }
  if (!fits) {
    return SY_REFUSE(r->error, "it reads arrays of shape %s, and %s has %s",
                     sy_onnx_open_shape_shown(&x->shape).text, file->path, file->shape);
  }
  x->shape = shape;
  if (!source->batch || source->batch == shape.sides[0]) return SY_OK;
  return SY_REFUSE(r->error, "--batch is %" PRId64 ", but %s has the shape %s", source->batch,
                   file->path, file->shape);
}

static sy_status read_input(walk *w, const sy_onnx_source *source, const char *name,
                            sy_onnx_value x) {
  sy_onnx_reader *r = &w->reader;
  sy_onnx_shape *shape = &x.shape;
  const int rank = shape->rank;
  if (x.type == SY_ONNX_TYPE(FLOAT16) || x.type == SY_ONNX_TYPE(DOUBLE))
    x.type = SY_ONNX_TYPE(FLOAT);
  if ((x.type != SY_ONNX_TYPE(FLOAT) && !sy_onnx_is_byte(x.type)) || rank == 0) {
    return SY_REFUSE(r->error, "its input is %s %s, and not an array of floats, INT8 or UINT8",
                     rank ? "an array of" : "one", sy_onnx_type_name(x.type));
  }
  r->file_batch = shape->sides[0];
  if (source->input_path) {
    SY_TRY(open_input_file(r, source, &x));
  } else if (rank > 1) {
    shape->sides[0] = source->batch ? source->batch : sy_max(r->file_batch, 1);
  }
  if (rank == 1 && source->batch > 1)
    return SY_REFUSE(r->error, "its input has no axis for --batch");
  SY_TRY(sy_onnx_shape_of(r, shape->sides, (size_t)rank, shape));
  if (sy_onnx_count(&x) == 0) {
    return SY_REFUSE(r->error, "its input has the shape %s. Give --input, whose sides then count",
                     sy_onnx_open_shape_shown(shape).text);
  }
  r->name = sy_onnx_shown(name);
  SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_TENSOR, &x, 0, &x));
  x.layer->count = rank > 1 ? shape->sides[0] : 1;
  x.layer->channels = shape->sides[rank > 1];
  x.layer->height = sy_onnx_product(shape, 2, rank - 1);
  x.layer->width = rank > 2 ? shape->sides[rank - 1] : 1;
  r->network->input = x;
  return define(w, name, x);
}

// The first input without a value is the network's. Any others are weights that were left out.
static sy_status read_inputs(walk *w, const sy_onnx_source *source) {
  sy_onnx_reader *r = &w->reader;
  sy_onnx_value value;
  for (size_t i = 0; i < w->graph->n_initializer; i++) {
    SY_TRY(sy_onnx_stored(r, w->graph->initializer[i], &value));
    SY_TRY(define(w, w->graph->initializer[i]->name, value));
  }
  for (size_t i = 0; i < w->graph->n_input; i++) {
    const char *name = w->graph->input[i]->name;
    if (json_object_get(w->places, or_empty(name)) || readers_of(w, name) == 0) continue;
    SY_TRY(declared(r, w->graph->input[i], &value));
    if (!r->network->first) {
      SY_TRY(read_input(w, source, name, value));
      continue;
    }
    r->network->seeded = "the file lacks weights";
    SY_TRY(sy_onnx_constant(r, value.type, value.shape, (sy_onnx_array){0}, &value));
    SY_TRY(define(w, name, value));
  }
  if (!r->network->first) return SY_REFUSE(r->error, "it has no input");
  bool quantized = sy_onnx_is_byte(r->network->input.type);
  for (size_t i = 0; i < w->graph->n_node; i++)
    quantized |= strcmp(w->graph->node[i]->op_type, "QuantizeLinear") == 0;
  if (!quantized && !r->network->seeded) r->network->seeded = "the file is not quantized";
  return SY_OK;
}

static sy_status read_node(walk *w) {
  sy_onnx_reader *r = &w->reader;
  const Onnx__NodeProto *node = r->node;
  SY_TRY(SY_RESERVE(&w->inputs, node->n_input + SY_ONNX_INPUTS, r->error));
  r->in = memset(w->inputs.items, 0, (node->n_input + SY_ONNX_INPUTS) * sizeof *r->in);
  r->in_count = node->n_input;
  for (size_t i = 0; i < node->n_input; i++) {
    if (node->input[i][0]) SY_TRY(look_up(w, node->input[i], &r->in[i]));
  }
  if (node->n_output == 0) return SY_REFUSE(r->error, "it has no output");
  for (size_t i = 1; i < node->n_output; i++) {
    if (readers_of(w, node->output[i]) > 0)
      return SY_REFUSE(r->error, "Systole gives only its first output");
  }
  SY_TRY(sy_onnx_read_node(r));
  return define(w, node->output[0], r->out);
}

// An output that is the input itself is copied. A convolution that nothing quantizes gives its
// sums.
static sy_status read_output(walk *w, const char *name, sy_onnx_value *y) {
  sy_onnx_reader *r = &w->reader;
  r->name = sy_onnx_shown(name);
  SY_TRY(look_up(w, name, y));
  if (!y->layer) return SY_REFUSE(r->error, "its output '%s' is a constant", r->name.text);
  if (y->layer == r->network->first) {
    sy_onnx_value copy = r->network->input;
    copy.unrounded = false;
    SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_RESCALE, &copy, 1, &copy));
    y->layer = copy.layer;
    y->layer->coding = r->network->first->coding;
  }
  sy_onnx_layer *layer = y->layer;
  layer->is_output = layer->is_needed = true;
  if (r->network->seeded) return SY_OK;
  sy_onnx_settle(y);
  const bool unrounded = y->softmax_length ? y->softmax_of_unrounded : y->unrounded;
  if (unrounded && layer->coding->scale != 0)
    return SY_REFUSE(r->error, "its output '%s' is both quantized and not", r->name.text);
  layer->gives_sums |= layer->kind == SY_OPERATOR_CONVOLUTION && layer->coding->scale == 0 &&
                       layer->low == -INFINITY && layer->high == INFINITY;
  return SY_OK;
}

// As a quantizer would choose: what cannot be negative spends no level on that.
static void seed_coding(sy_onnx_layer *layer) {
  bool positive = layer->kind != SY_OPERATOR_CONVOLUTION && layer->operand_count > 0;
  for (size_t i = 0; i < layer->operand_count; i++)
    positive &= layer->operands[i]->coding->zero_point == 0;
  const double range = layer->high > 0 && layer->high < 8 ? layer->high : 8;
  *layer->coding = positive || layer->low >= 0 ? (sy_onnx_coding){range / UINT8_MAX, 0}
                                               : (sy_onnx_coding){range / 128, 128};
}

static sy_status finish_layers(sy_onnx_network *network, sy_error *error) {
  for (const sy_onnx_layer *layer = network->last; layer; layer = layer->previous) {
    for (size_t i = 0; i < layer->operand_count; i++)
      layer->operands[i]->is_needed |= layer->is_needed;
  }
  for (sy_onnx_layer *layer = network->first; layer; layer = layer->next) {
    if (layer->coding->scale != 0 || layer->gives_sums || !layer->is_needed) continue;
    if (!network->seeded && !(layer == network->first && sy_onnx_is_byte(network->input.type))) {
      return SY_REFUSE(error,
                       "'%s' gives floats, and the chip has none. Quantize all of the network",
                       layer->name.text);
    }
    seed_coding(layer);
  }
  return SY_OK;
}

// A result without windows has one tap for each pixel.
static sy_status check_size(const sy_onnx_network *network, sy_error *error) {
  struct {
    const char *name;
    int bits;
    double sum;
  } totals[] = {{"lines of pixels", SY_ONNX_LINE_BITS, 0},
                {"taps of windows", SY_ONNX_TAP_BITS, 0},
                {"values", SY_ONNX_VALUE_BITS, 0}};
  for (const sy_onnx_layer *layer = network->first->next; layer; layer = layer->next) {
    const double lines = (double)(layer->count * layer->height);
    const double pixels = lines * (double)layer->width;
    const double own[] = {lines, pixels * (double)sy_max(layer->down.taps * layer->across.taps, 1),
                          pixels * (double)layer->channels};
    for (size_t i = 0; layer->is_needed && i < SY_LENGTH(totals); i++) {
      totals[i].sum += own[i];
      if (totals[i].sum <= ldexp(1, totals[i].bits)) continue;
      const sy_onnx_shape shape = {4, {layer->count, layer->channels, layer->height, layer->width}};
      return SY_REFUSE(
          error, "its layers may have 2^%d %s in all, and pass that at '%s', which gives %s",
          totals[i].bits, totals[i].name, layer->name.text, sy_onnx_shape_shown(&shape).text);
    }
  }
  return SY_OK;
}

static sy_status read_graph(const sy_onnx_source *source, sy_onnx_network *network,
                            sy_error *error) {
  const Onnx__ModelProto *model = network->file.model;
  const Onnx__GraphProto *graph = model->graph;
  SY_AUTO(walk)
  w = {{network, &network->file, .error = error}, graph, json_object(), .readers = json_object()};
  for (size_t i = 0; i < model->n_opset_import; i++) {
    const char *domain = or_empty(model->opset_import[i]->domain);
    if (!domain[0] || strcmp(domain, "ai.onnx") == 0)
      w.reader.opset = model->opset_import[i]->version;
  }
  size_t tensors = graph->n_initializer + graph->n_input + graph->n_output;
  for (size_t i = 0; i < graph->n_node; i++) tensors += graph->node[i]->n_input;
  if (graph->n_node > SY_ONNX_MAX_NODES || tensors > SY_ONNX_MAX_MENTIONS) {
    return SY_REFUSE(error, "it has more than %d nodes, or names a tensor more than %d times",
                     SY_ONNX_MAX_NODES, SY_ONNX_MAX_MENTIONS);
  }
  if (graph->n_output == 0) return SY_REFUSE(error, "it has no output");
  SY_TRY(sy_onnx_refuse_unknown(graph, error));
  SY_TRY(count_readers(&w));
  SY_TRY(read_inputs(&w, source));
  for (size_t i = 0; i < graph->n_node; i++) {
    w.reader.node = graph->node[i];
    w.reader.name = sy_onnx_node_name(graph->node[i]);
    const sy_status status = read_node(&w);
    if (status == SY_OK) continue;
    return sy_fail(error, status, "%s '%s': %s", graph->node[i]->op_type, w.reader.name.text,
                   error->message);
  }
  for (size_t i = graph->n_output; i-- > 0;)
    SY_TRY(read_output(&w, graph->output[i]->name, &network->output));
  SY_TRY(finish_layers(network, error));
  return check_size(network, error);
}

sy_status sy_onnx_network_read(const sy_onnx_source *source, sy_onnx_network *network,
                               sy_error *error) {
  *network = (sy_onnx_network){.file = {.path = source->path, .max_memory = source->max_memory},
                               .random = {source->seed}};
  sy_text bytes;
  SY_TRY(sy_read_file(source->path, MAX_FILE_BYTES, &bytes, error));
  sy_status status = sy_onnx_unpack(&network->file, &bytes, error);
  sy_text_free(&bytes);
  if (status == SY_OK) status = read_graph(source, network, error);
  return status == SY_OK ? SY_OK : sy_fail(error, status, "%s: %s", source->path, error->message);
}

void sy_onnx_network_close(sy_onnx_network *network) {
  sy_matrix_file_close(&network->input_file);
  sy_arena_free(&network->file.arena);
}
