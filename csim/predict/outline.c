#include "csim/predict/outline.h"

static sy_operand_outline outline_operand(const sy_operand *operand, int64_t type) {
  return (sy_operand_outline){(uint32_t)operand->address, (uint32_t)operand->row_stride,
                              (uint16_t)operand->col_stride, (uint16_t)sy_type_bytes(type)};
}

// As `classify` in group_walker.sv.
static void outline_inputs(const sy_instruction *instruction, sy_vector_outline *vector) {
  for (int slot = 0; slot < instruction->vector.inputs; slot++) {
    const sy_operand *in = &instruction->in[slot];
    const sy_operand_outline operand = vector->slots[slot] = outline_operand(in, in->type);
    if (in->space == SY_SPACE_ACC) {
      vector->from_acc = true;
      continue;
    }
    uint16_t *kind = operand.col_stride   ? &vector->by_group
                     : operand.row_stride ? &vector->by_row
                                          : &vector->once;
    *kind |= (uint16_t)(1U << slot);
    vector->narrow |= operand.col_stride != 0 && operand.col_stride != operand.bytes;
  }
}

static void outline_vector(const sy_instruction *instruction, sy_vector_outline *vector) {
  const sy_vector *in = &instruction->vector;
  const bool reduces = in->reduction != SY_REDUCTION_NONE;
  *vector = (sy_vector_outline){
      .rows = (uint32_t)in->rows,
      .cols = (uint32_t)in->cols,
      .steps = (uint32_t)in->steps,
      .mask_length = (int32_t)(in->masked ? in->mask_length : in->cols),
      .mask_step = in->masked && in->mask_step,
      .stores = in->store,
      .to_table = instruction->out.space == SY_SPACE_TABLE,
      .reduces = reduces,
      .resumes = reduces && in->resume,
      .out = outline_operand(&instruction->out, instruction->out.type),
      .slots = {[SY_SLOT_LOW] = outline_operand(&instruction->low, SY_TYPE_S32),
                [SY_SLOT_HIGH] = outline_operand(&instruction->high, SY_TYPE_S32)}};
  vector->narrow =
      vector->stores && (vector->to_table || vector->out.col_stride != vector->out.bytes);
  vector->extra_step =
      sy_takes_extra_step(in->reduction, in->reduce_from, &instruction->step[in->steps - 1]);
  outline_inputs(instruction, vector);
}

static sy_matmul_outline outline_matmul(const sy_matmul *in) {
  return (sy_matmul_outline){.a = (uint32_t)in->a,
                             .a_pitch = (uint32_t)in->a_pitch,
                             .w = (uint32_t)in->w,
                             .w_pitch = (uint32_t)in->w_pitch,
                             .m = (uint32_t)in->m,
                             .n = (uint32_t)in->n,
                             .k = (uint32_t)in->k,
                             .acc = (uint32_t)in->acc,
                             .accumulate = in->accumulate,
                             .serial = in->serial,
                             .transposed = in->w_transposed,
                             .int4 = in->w_int4};
}

static sy_transfer_outline outline_transfer(const sy_transfer *in) {
  return (sy_transfer_outline){.dram = (uint64_t)in->dram,
                               .dram_pitch = (uint64_t)in->dram_pitch,
                               .sram = (uint32_t)in->sram,
                               .sram_pitch = (uint32_t)in->sram_pitch,
                               .rows = (uint32_t)in->rows,
                               .bytes = (uint32_t)in->bytes,
                               .traffic = (sy_traffic)in->traffic};
}

void sy_outline_of(const sy_instruction *instruction, int64_t times, sy_outline *outline) {
  const sy_header *header = &instruction->header;
  outline->unit = header->opcode == SY_OPCODE_BARRIER ? SY_NO_UNIT : sy_unit_of(instruction);
  outline->times = (uint64_t)times;
  outline->reweighs = false;
  outline->op = (uint32_t)header->op;
  outline->words = (uint32_t)sy_instruction_words(instruction);
  outline->waits[SY_UNIT_LOAD] = (uint8_t)header->wait_load;
  outline->waits[SY_UNIT_MATMUL] = (uint8_t)header->wait_matmul;
  outline->waits[SY_UNIT_VECTOR] = (uint8_t)header->wait_vector;
  outline->waits[SY_UNIT_STORE] = (uint8_t)header->wait_store;
  if (header->opcode == SY_OPCODE_BARRIER) {
    outline->counting = (sy_counting)instruction->barrier.counting;
  } else if (header->opcode == SY_OPCODE_MATMUL) {
    outline->matmul = outline_matmul(&instruction->matmul);
  } else if (header->opcode == SY_OPCODE_VECTOR) {
    outline_vector(instruction, &outline->vector);
  } else {
    outline->transfer = outline_transfer(&instruction->transfer);
  }
}
