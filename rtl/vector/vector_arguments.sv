// Holds all that a step can read, for every lane: the inputs' buffers, and each turn's accumulator
// row and registers. It gives a step its three arguments in two stages:
//
//   address  the buffers are read, and each argument's origin is decided
//   select   the arguments are taken from their origins
//
// Latency: the arguments come two cycles after issue_i. The result of the group's last step is on
// result_i during the select stage, and is forwarded. Handshake: none, it never stalls.
module vector_arguments #(
    parameter int Cols  = 2,
    parameter int Lanes = 2
) (
    input  logic                                            clk_i,
    // Writes to the buffers
    input  logic                                            fill_i,
    input  logic               [vector_pkg::BufferBits+2:0] buffer_i,
    input  logic               [              Lanes*32-1:0] values_i,
    // The accumulators' row of a group that begins, with its first step
    input  logic                                            acc_valid_i,
    input  logic               [                       7:0] acc_col_i,
    input  logic               [               Cols*32-1:0] acc_data_i,
    // The address stage
    input  logic                                            issue_i,
    input  logic               [                       1:0] turn_i,
    input  systole_arguments_t                              arguments_i,
    input  systole_layout_t                                 layout_i,
    // The select stage
    output logic               [              Lanes*32-1:0] a_o,
    output logic               [              Lanes*32-1:0] b_o,
    output logic               [              Lanes*32-1:0] s_o,
    // Writes to the registers
    input  logic                                            write_i,
    input  logic               [                       3:0] register_i,   // {turn, register}
    input  logic               [              Lanes*32-1:0] result_i
);
  localparam int Bits = Lanes * 32;
  localparam int AccBits = Lanes > Cols ? Bits : Cols * 32;
  localparam int BufferBits = vector_pkg::BufferBits;

  typedef enum logic [2:0] {
    Unused,      // no step is in the select stage
    FromScalar,  // an immediate, or the 0 of a register that has not been written
    FromBuffer,
    FromElement, // one element of a buffer, for every lane
    FromAcc,
    FromRegister,
    FromResult
  } origin_e;

  logic [Bits-1:0] acc_q[vector_pkg::Turns];
  logic [Bits-1:0] registers_q[vector_pkg::Turns*isa_pkg::LaneRegisters];
  logic [1:0] turn_q, arriving_turn;
  logic [vector_pkg::BufferSetBits-1:0] buffers;
  logic [11:0] sources;
  logic [3:0] assigned;
  logic from_acc;
  logic [7:0] along_row, bundled, acc_col;

  assign buffers  = arguments_i.buffers;
  assign sources  = arguments_i.sources;
  assign assigned = arguments_i.assigned;
  assign from_acc = layout_i.from_acc;
  assign {along_row, bundled} = {layout_i.along_row, layout_i.bundled};
  assign {arriving_turn, acc_col} = acc_valid_i ? {turn_i, acc_col_i} : '0;  // gated for fan-out

  for (genvar n = 0; n < 3; n++) begin : g_argument
    logic [3:0] source;
    logic buffered;
    logic [Bits-1:0] stored, value_q;
    origin_e origin_q;
    logic [31:0] scalar_q;
    logic [1:0] register_q, element_q, element, acc_turn;
    logic [3:0] register;

    assign source = sources[n*4+:4];
    assign buffered = source < isa_pkg::SourceR0 && !(source == isa_pkg::SourceIn0 && from_acc);

    // A memory has one read port, so each argument has a copy of the buffers.
    ram_macro #(
        .Depth(isa_pkg::MaxInputs << BufferBits),
        .Width(Bits)
    ) u_buffers (
        .clk_i,
        .read_i     (issue_i && buffered),
        .read_row_i ({source[2:0], buffers[32'(source[2:0])*BufferBits+:BufferBits]}),
        .data_o     (stored),
        .write_i    (fill_i),
        .write_row_i(buffer_i),
        .data_i     (values_i)
    );

    always_ff @(posedge clk_i) begin
      origin_q <= Unused;
      if (issue_i) begin
        register_q <= source[1:0];
        element_q  <= bundled[source[2:0]] ? arguments_i.bundled : '0;
        scalar_q   <= '0;
        if (source == isa_pkg::SourceImm) begin
          origin_q <= FromScalar;
          scalar_q <= n == 2 ? 32'(arguments_i.shift) : arguments_i.imm;
        end else if (buffered && along_row[source[2:0]]) origin_q <= FromBuffer;
        else if (buffered) origin_q <= FromElement;
        else if (source == isa_pkg::SourceIn0) origin_q <= FromAcc;
        else if (!assigned[source[1:0]]) origin_q <= FromScalar;
        else if (source[1:0] == arguments_i.latest) origin_q <= FromResult;
        else origin_q <= FromRegister;
      end
    end

    // Gated for fan-out.
    assign element  = origin_q == FromElement ? element_q : '0;
    assign acc_turn = origin_q == FromAcc ? turn_q : '0;
    assign register = origin_q == FromRegister ? {turn_q, register_q} : '0;

    always_ff @(posedge clk_i) begin
      case (origin_q)
        FromScalar: value_q <= {Lanes{scalar_q}};
        FromBuffer: value_q <= stored;
        FromElement: value_q <= {Lanes{stored[32'(element)*32+:32]}};
        FromAcc: value_q <= acc_q[acc_turn];
        FromRegister: value_q <= registers_q[register];
        FromResult: value_q <= result_i;
        default: ;
      endcase
    end

`ifndef SYNTHESIS
    // A memory may return anything for the word that is being written.
    always @(posedge clk_i) begin
      if (fill_i && issue_i && buffered) begin : reads_no_buffer_as_it_fills
        assert (buffer_i != {source[2:0], buffers[32'(source[2:0])*BufferBits+:BufferBits]});
      end
    end
`endif
  end

  assign a_o = g_argument[0].value_q;
  assign b_o = g_argument[1].value_q;
  assign s_o = g_argument[2].value_q;

  always_ff @(posedge clk_i) begin
    if (issue_i) turn_q <= turn_i;
    if (acc_valid_i) acc_q[arriving_turn] <= Bits'(AccBits'(acc_data_i) >> 32'(acc_col) * 32);
    if (write_i) registers_q[register_i] <= result_i;
  end
endmodule
