// Assembles words into instructions, a word a cycle. It stops for good at a word that is not legal
// or came with a bus error, and when the program ends inside an instruction.
//
// Latency: an instruction is valid in the cycle after its last word is taken.
// Handshakes: a word moves with take_o. An instruction stays until dispatch_i, and the next header
// is taken in that same cycle.
module decoder (
    input  logic                            clk_i,
    input  logic                            rst_ni,
    // Words
    input  logic                            word_valid_i,
    input  logic [                    63:0] word_i,
    input  logic                            word_error_i,
    input  logic                            exhausted_i,   // no word is left
    output logic                            take_o,
    // Instructions
    output logic                            valid_o,
    input  logic                            dispatch_i,    // only with valid_o
    output systole_header_t                 header_o,
    output logic [vector_pkg::BodyBits-1:0] body_o,        // a vector's is the longest
    output logic                            ended_o,       // no more will come
    output logic [                     2:0] fault_o        // isa_pkg::fault_e
);
  // Which word comes next.
  typedef enum logic [2:0] {
    AtHeader,
    AtFields,   // of the opcode's own format
    AtOperand,  // a vector instruction goes on with its operands
    AtStep,     // and ends with its steps
    Stopped     // by a fault, for good
  } decode_e;

  decode_e state_q;
  logic [5:0] taken_q;  // words of this instruction
  logic [4:0] place_q;  // in the body. A vector's skips the inputs that it lacks
  logic at_header, stopped, is_vector, last_word, last_field, last_operand;
  logic header_ok, fields_ok, operand_ok, step_ok, legal;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_vector_t vector;
  /* verilator lint_on UNUSEDSIGNAL */

  assign at_header = state_q == AtHeader;
  assign stopped = state_q == Stopped;
  assign take_o = word_valid_i && !stopped && (!valid_o || dispatch_i);
  assign ended_o = !valid_o && (stopped || exhausted_i && at_header);

  assign vector = body_o[isa_pkg::VectorLength*64-1:0];
  assign is_vector = header_o.opcode == isa_pkg::OpcodeVector;
  assign last_word = taken_q + 1'b1 == header_o.words;
  assign last_field = is_vector ? place_q == 5'(isa_pkg::VectorLength - 1) : last_word;
  assign last_operand = place_q == 5'(vector_pkg::InputWord - 1) + 5'(vector.inputs);

  legality u_legality (
      .word_i, .opcode_i(header_o.opcode), .words_i(header_o.words), .place_i(place_q),
      .fields_i(body_o[127:0]),
      .header_o(header_ok), .fields_o(fields_ok), .operand_o(operand_ok), .step_o(step_ok)
  );

  assign legal = at_header ? header_ok
               : state_q == AtFields ? !last_field || fields_ok
               : state_q == AtOperand ? operand_ok : step_ok;

  // No instruction is waiting while a body arrives, so these enables do not wait for take_o.
  always_ff @(posedge clk_i) begin : fill_body
    logic [31:0] w;
    w = '0;
    if (word_valid_i && !at_header) begin
      for (w = 0; w < vector_pkg::BodyBits / 64; w++) begin
        if (5'(w) == place_q) body_o[w*64+:64] <= word_i;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (dispatch_i) valid_o <= 1'b0;

    if (take_o) begin
      taken_q <= taken_q + 1'b1;
      place_q <= place_q + 1'b1;
      if (at_header) begin
        header_o <= word_i;
        taken_q  <= 6'(isa_pkg::HeaderLength);
        place_q  <= '0;
        state_q  <= AtFields;
      end else if (last_word) begin
        valid_o <= legal && !word_error_i;
        state_q <= AtHeader;
      end else if (state_q == AtFields && last_field) begin
        state_q <= AtOperand;
      end else if (state_q == AtOperand && last_operand) begin
        place_q <= 5'(vector_pkg::StepWord);
        state_q <= AtStep;
      end
      if (word_error_i || !legal) begin
        fault_o <= word_error_i ? isa_pkg::FaultFetchBus : isa_pkg::FaultIllegal;
        state_q <= Stopped;
      end
    end else if (exhausted_i && !at_header && !stopped) begin
      fault_o <= isa_pkg::FaultIllegal;
      state_q <= Stopped;
    end

    if (!rst_ni) begin
      state_q  <= AtHeader;
      header_o <= '0;  // its op is on the probe
      valid_o  <= 1'b0;
      fault_o  <= isa_pkg::FaultNone;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && dispatch_i) begin : dispatches_a_whole_instruction
      assert (valid_o);
    end
    if (rst_ni && valid_o) begin : body_rests_until_dispatch
      assert (at_header);
    end
  end
`endif
endmodule
