// Whether a word is legal, in each role that it could have. A format of several words is judged
// whole, with its last word.
//
// Latency: none. Handshakes: none.
module legality (
    input  logic [ 63:0] word_i,
    // The instruction so far, which does not matter for a header
    input  logic [  3:0] opcode_i,
    input  logic [  5:0] words_i,
    input  logic [  4:0] place_i,   // of word_i in the body
    input  logic [127:0] fields_i,  // the body's first words, as far as they have come
    // The verdicts
    output logic         header_o,
    output logic         fields_o,  // as the last word of the opcode's own format
    output logic         operand_o,
    output logic         step_o
);
  localparam int Header = isa_pkg::HeaderLength;
  localparam int BeforeInputs = Header + vector_pkg::InputWord;  // words of a vector instruction

  // The word, read as each format. Many fields are legal with any value.
  /* verilator lint_off UNUSEDSIGNAL */
  systole_header_t header;
  systole_transfer_t transfer;
  systole_matmul_t matmul;
  systole_barrier_t barrier;
  systole_vector_t vector;
  systole_operand_t operand;
  systole_step_t step;
  /* verilator lint_on UNUSEDSIGNAL */

  assign header = word_i;
  assign transfer = {word_i, fields_i};
  assign matmul = {word_i, fields_i};
  assign barrier = word_i;
  assign vector = {word_i, fields_i[63:0]};
  assign operand = word_i;
  assign step = word_i;

  function automatic logic is_source(input logic [3:0] source, input logic [3:0] inputs);
    is_source = source < isa_pkg::SourceR0 ? source < inputs : source <= isa_pkg::SourceImm;
  endfunction

  logic transfer_ok, matmul_ok, barrier_ok, vector_ok;

  // A vector instruction's exact length follows from its fields.
  assign header_o =
      header.opcode == isa_pkg::OpcodeLoad || header.opcode == isa_pkg::OpcodeStore
          ? header.words == 6'(Header + isa_pkg::TransferLength)
      : header.opcode == isa_pkg::OpcodeMatmul ? header.words == 6'(Header + isa_pkg::MatmulLength)
      : header.opcode == isa_pkg::OpcodeBarrier
          ? header.words == 6'(Header + isa_pkg::BarrierLength)
      : header.opcode == isa_pkg::OpcodeVector && header.words > 6'(BeforeInputs);

  assign transfer_ok = transfer.rows != '0 && transfer.bytes != '0
      && transfer.traffic < 2'(isa_pkg::TrafficCount);
  assign matmul_ok = matmul.m != '0 && matmul.n != '0 && matmul.k != '0
      && !(matmul.w_int4 && matmul.w_transposed);
  assign barrier_ok = barrier.counting < 2'(isa_pkg::CountingCount);
  assign vector_ok = vector.rows != '0 && vector.cols != '0
      && vector.inputs <= 4'(isa_pkg::MaxInputs)
      && vector.steps != '0 && vector.steps <= 5'(isa_pkg::MaxSteps)
      && words_i == 6'(BeforeInputs) + 6'(vector.inputs) + 6'(vector.steps)
      && vector.reduction < 3'(isa_pkg::ReductionCount)
      && (vector.reduction == isa_pkg::ReductionNone ? vector.reduce_from <= isa_pkg::SourceImm
          : vector.reduce_from != isa_pkg::SourceImm
              && is_source(vector.reduce_from, vector.inputs));
  assign fields_o = opcode_i == isa_pkg::OpcodeMatmul ? matmul_ok
      : opcode_i == isa_pkg::OpcodeVector ? vector_ok
      : opcode_i == isa_pkg::OpcodeBarrier ? barrier_ok : transfer_ok;

  // Only the first input may read the accumulators, and only the output may write a table.
  assign operand_o = operand.space == isa_pkg::SpaceSram
      || operand.space == isa_pkg::SpaceAcc && operand.type_ == isa_pkg::TypeS32
          && place_i == 5'(vector_pkg::InputWord)
      || operand.space == isa_pkg::SpaceTable && operand.type_ == isa_pkg::TypeS16
          && place_i == 5'(vector_pkg::OutWord);
  assign step_o = step.function_ < 4'(isa_pkg::FunctionCount) && is_source(step.a, vector.inputs)
      && is_source(step.b, vector.inputs) && is_source(step.s, vector.inputs);
endmodule
