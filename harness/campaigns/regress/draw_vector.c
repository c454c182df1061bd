// Random vector instructions.
#include "base/integers.h"
#include "harness/campaigns/regress/assembler.h"
#include "harness/campaigns/regress/draw.h"

typedef struct {
  int64_t first, end;  // bytes of SRAM
} span;

static span span_of(const sy_operand *operand, int64_t rows, int64_t cols) {
  const int64_t last = (rows - 1) * operand->row_stride + (cols - 1) * operand->col_stride;
  return (span){operand->address, operand->address + last + sy_type_bytes(operand->type)};
}

// What the instruction writes, which its other operands keep clear of.
typedef struct {
  span spans[3];
  size_t count;
} written;

static bool is_clear(const written *taken, span wanted) {
  for (size_t i = 0; i < taken->count; i++) {
    if (wanted.first < taken->spans[i].end && taken->spans[i].first < wanted.end) return false;
  }
  return true;
}

// Any legal bits, for an operand or a field that is not used.
static sy_operand draw_unused(sy_generator *gen) {
  sy_operand operand = {.address = sy_draw(gen, 0, SY_OPERAND_ADDRESS_MAX)};
  operand.row_stride = sy_draw(gen, 0, SY_OPERAND_ROW_STRIDE_MAX);
  operand.col_stride = sy_draw(gen, 0, SY_OPERAND_COL_STRIDE_MAX);
  operand.type = sy_draw(gen, 0, SY_TYPE_COUNT - 1);
  return operand;
}

static sy_operand draw_in_sram(sy_generator *gen, int64_t rows, int64_t cols) {
  sy_operand operand = draw_unused(gen);
  const int64_t size = sy_type_bytes(operand.type);
  const int64_t strides[] = {size, size, size, size, size, 0, 0, sy_draw(gen, 1, 9)};
  if (cols > 1 || sy_one_in(gen, 2)) {
    operand.col_stride = strides[sy_draw(gen, 0, SY_LENGTH(strides) - 1)];
    operand.col_stride = sy_min(operand.col_stride, (gen->sram_bytes - size) / cols);
  }
  const bool one_row = sy_one_in(gen, 4);
  const sy_placement place =
      sy_draw_placement(gen, one_row ? 1 : rows, (cols - 1) * operand.col_stride + size);
  operand.address = place.address;
  operand.row_stride = one_row ? 0 : place.pitch;
  return operand;
}

static sy_operand draw_in_table(sy_generator *gen, const sy_vector *v) {
  sy_operand operand = {.type = SY_TYPE_S16, .space = SY_SPACE_TABLE};
  operand.col_stride = sy_draw(gen, 0, 2);
  operand.row_stride = sy_draw(gen, 0, 40);
  const int64_t last = (v->rows - 1) * operand.row_stride + (v->cols - 1) * operand.col_stride;
  operand.address = sy_draw(gen, 0, SY_TABLES * SY_TABLE_ENTRIES - 1 - last);
  return operand;
}

// Cuts the extent to what the working set's accumulators hold.
static sy_operand draw_in_accumulators(sy_generator *gen, sy_vector *v) {
  sy_operand operand = draw_unused(gen);
  v->rows = sy_min(v->rows, gen->acc_rows);
  const int64_t more_tiles = (v->cols - 1) / gen->geometry.cols;
  const int64_t spare = gen->acc_rows - v->rows;
  if (more_tiles > 0) operand.row_stride = sy_draw(gen, 0, spare / more_tiles);
  operand.address = gen->acc + sy_draw(gen, 0, spare - more_tiles * operand.row_stride);
  operand.type = SY_TYPE_S32;
  operand.space = SY_SPACE_ACC;
  return operand;
}

static bool draw_half(sy_generator *gen, int64_t rows, written *taken, sy_operand *half) {
  const sy_placement place = sy_draw_placement(gen, rows, 4);
  half->address = place.address;
  half->row_stride = place.pitch;
  const span bytes = {place.address, place.address + (rows - 1) * place.pitch + 4};
  const bool usable = (rows == 1 || place.pitch >= 4) && is_clear(taken, bytes);
  if (usable) taken->spans[taken->count++] = bytes;
  return usable;
}

static bool repeats_an_element(const sy_operand *operand, const sy_vector *v) {
  const span row = span_of(operand, 1, v->cols);
  return (v->cols > 1 && operand->col_stride < sy_type_bytes(operand->type)) ||
         (v->rows > 1 && operand->row_stride < row.end - row.first);
}

static bool draw_input(sy_generator *gen, const sy_instruction *x, const written *taken,
                       sy_operand *input) {
  const sy_vector *v = &x->vector;
  if (v->store && x->out.space == SY_SPACE_SRAM && !repeats_an_element(&x->out, v) &&
      sy_one_in(gen, 8)) {
    *input = x->out;
    return true;
  }
  for (int attempt = 0; attempt < 8; attempt++) {
    *input = draw_in_sram(gen, v->rows, v->cols);
    if (is_clear(taken, span_of(input, v->rows, v->cols))) return true;
  }
  return false;
}

// Returns false if the operands got in each other's way.
static bool draw_operands(sy_generator *gen, sy_instruction *x) {
  sy_vector *v = &x->vector;
  const bool from_accumulators = v->inputs > 0 && sy_one_in(gen, 2);
  if (from_accumulators) x->in[0] = draw_in_accumulators(gen, v);
  x->out = draw_unused(gen);
  x->low = draw_unused(gen);
  x->high = draw_unused(gen);
  written taken = {0};
  if (v->store && sy_one_in(gen, 12)) {
    x->out = draw_in_table(gen, v);
  } else if (v->store) {
    x->out = draw_in_sram(gen, v->rows, v->cols);
    taken.spans[taken.count++] = span_of(&x->out, v->rows, v->cols);
  }
  if (v->reduction != SY_REDUCTION_NONE &&
      !(draw_half(gen, v->rows, &taken, &x->low) && draw_half(gen, v->rows, &taken, &x->high))) {
    return false;
  }
  for (int64_t i = from_accumulators; i < v->inputs; i++) {
    if (!draw_input(gen, x, &taken, &x->in[i])) return false;
  }
  return true;
}

static int64_t draw_source(sy_generator *gen, const sy_vector *v, bool may_be_imm) {
  if (v->inputs > 0 && sy_one_in(gen, 2)) return sy_draw(gen, 0, v->inputs - 1);
  if (may_be_imm && sy_one_in(gen, 2)) return SY_SOURCE_IMM;
  return sy_draw(gen, SY_SOURCE_R0, SY_SOURCE_R3);
}

static sy_step draw_step(sy_generator *gen, const sy_instruction *x) {
  sy_step step = {.table = sy_draw(gen, 0, SY_TABLES - 1)};
  const unsigned tables = x->out.space == SY_SPACE_TABLE ? 0 : gen->tables;
  step.function = sy_draw(gen, 0, SY_FUNCTION_COUNT - (tables ? 1 : 2));
  if (!tables && step.function >= SY_FUNCTION_TABLE) step.function++;
  while (step.function == SY_FUNCTION_TABLE && !(tables >> step.table & 1)) {
    step.table = (step.table + 1) % SY_TABLES;
  }
  step.dest = sy_draw(gen, 0, SY_LANE_REGISTERS - 1);
  step.a = draw_source(gen, &x->vector, true);
  step.b = draw_source(gen, &x->vector, true);
  step.s = sy_one_in(gen, 2) ? SY_SOURCE_IMM : draw_source(gen, &x->vector, false);
  step.shift = sy_draw(gen, 0, sy_one_in(gen, 2) ? 12 : SY_STEP_SHIFT_MAX);
  step.imm = sy_draw(gen, INT32_MIN, INT32_MAX);
  step.imm >>= sy_draw(gen, 0, 31);
  if (sy_one_in(gen, 4)) step.imm = sy_corners[sy_draw(gen, 0, SY_CORNERS - 1)];
  return step;
}

// Few as a rule, and now and then the limit.
static int64_t draw_count(sy_generator *gen, int64_t low, int64_t limit) {
  if (sy_one_in(gen, 12)) return limit;
  return sy_draw(gen, low, sy_one_in(gen, 4) ? limit : 3);
}

static sy_vector draw_shape(sy_generator *gen, bool small) {
  const sy_geometry *g = &gen->geometry;
  sy_vector v = {.rows = sy_draw_extent(gen, 3, small ? 1 : 9)};
  v.cols = sy_draw_extent(gen, sy_one_in(gen, 2) ? g->lanes : g->cols, small ? 4 : 800);
  v.inputs = draw_count(gen, 0, SY_MAX_INPUTS);
  v.steps = draw_count(gen, 1, SY_MAX_STEPS);
  v.store = !sy_one_in(gen, 6);
  if (sy_one_in(gen, 2)) v.reduction = sy_draw(gen, 1, SY_REDUCTION_COUNT - 1);
  v.resume = sy_one_in(gen, 2);
  v.finish = sy_one_in(gen, 2);
  v.masked = sy_one_in(gen, 3);
  v.mask_step = sy_one_in(gen, 2);
  v.mask_length = sy_draw(gen, -v.rows, v.cols + 1);
  if (sy_one_in(gen, 6)) v.mask_length = sy_corners[sy_draw(gen, 0, SY_CORNERS - 1)];
  return v;
}

void sy_draw_vector(sy_generator *gen, bool small, sy_instruction *instruction) {
  sy_vector *v = &instruction->vector;
  do {
    *v = draw_shape(gen, small);
  } while (!draw_operands(gen, instruction));
  // Most steps take up the one before, so that a wrong result reaches the output.
  for (int64_t i = 0; i < v->steps; i++) {
    sy_step *step = &instruction->step[i];
    *step = draw_step(gen, instruction);
    if (i == 0 || sy_one_in(gen, 4)) continue;
    *(sy_one_in(gen, 4) ? &step->b : &step->a) = SY_SOURCE_R0 + step[-1].dest;
  }
  v->reduce_from = SY_SOURCE_R0 + instruction->step[v->steps - 1].dest;
  if (sy_one_in(gen, 2)) v->reduce_from = draw_source(gen, v, false);
  if (v->reduction == SY_REDUCTION_NONE) v->reduce_from = sy_draw(gen, 0, SY_SOURCE_IMM);
}
