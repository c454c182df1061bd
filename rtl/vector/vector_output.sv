// Takes each group's results, clamps and packs them, and adds them to the row's reduction. Then it
// writes, one a cycle: the group, and after a row's last group the reduction's two words.
module vector_output #(
    parameter int Lanes = 2
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic [ vector_pkg::BodyBits-1:0] body_i,
    // Results
    output logic                             ready_o,
    input  logic                             take_i,         // only with ready_o
    input  logic [vector_pkg::GroupBits-1:0] group_i,
    input  logic [             Lanes*32-1:0] result_i,
    input  logic [             Lanes*32-1:0] reduced_i,
    input  logic [                     63:0] resumed_i,
    // Writes
    input  logic                             write_ready_i,
    input  logic                             write_idle_i,   // earlier ones have landed
    output logic                             write_o,
    output logic                             table_write_o,  // address_o is then an entry
    output logic [chip_pkg::AddressBits-1:0] address_o,
    output logic [ chip_pkg::AccessBits-1:0] bytes_o,
    output logic [             Lanes*32-1:0] data_o,
    output logic                             retire_o,
    output logic                             fault_o,
    output logic [   chip_pkg::SideBits-1:0] clamps_o        // in the group of the last cycle
);
  localparam int Bits = Lanes * 32;
  localparam int Out = vector_pkg::OutWord * 64;

  logic [2:0] pending_q, current;  // {high, low, out}
  logic closing_q;  // the instruction's last group has been taken
  logic [15:0] row_q, col_q, row, col;
  logic [chip_pkg::SideBits-1:0] width_q, width, unmasked;
  logic [Bits-1:0] packed_q;
  logic [63:0] total_q, words;
  logic [2:0] reduction;
  logic [1:0] out_type;
  logic writing, to_table, in_tables;

  assign {row, col, width, unmasked} = group_i;
  assign reduction = body_i[isa_pkg::VectorReductionAt+:isa_pkg::VectorReductionBits];
  assign out_type = body_i[Out+isa_pkg::OperandTypeAt+:isa_pkg::OperandTypeBits];

  assign current = pending_q & -pending_q;
  assign writing = pending_q != '0 && write_ready_i;
  assign ready_o = pending_q == '0 || writing && pending_q == current;
  assign retire_o = closing_q && pending_q == '0 && write_idle_i;

  assign to_table = current[0] && body_i[Out+isa_pkg::OperandSpaceAt+:2] == isa_pkg::SpaceTable;
  assign in_tables = 32'(address_o) < isa_pkg::Tables * isa_pkg::TableEntries;
  assign write_o = writing && !to_table;
  assign table_write_o = writing && to_table && in_tables;

  // Under Icarus 11, two always_comb blocks that call one function wake each other forever.
  always @* begin
    {address_o, bytes_o, words} = '0;
    data_o = packed_q;
    if (current[0]) begin
      address_o = vector_pkg::locate(body_i[Out+:isa_pkg::OperandTypeAt], row_q, col_q);
      bytes_o   = chip_pkg::AccessBits'(width_q) << vector_pkg::size_of(out_type);
    end else if (pending_q != '0) begin
      address_o = vector_pkg::locate(
          body_i[(vector_pkg::LowWord+32'(current[2]))*64+:isa_pkg::OperandTypeAt], row_q, '0);
      bytes_o = 4;
      words = body_i[isa_pkg::VectorFinishAt] ? lane_pkg::normalize(total_q) : total_q;
      data_o[31:0] = current[2] ? words[63:32] : words[31:0];
    end
  end

  always_ff @(posedge clk_i) begin : pack
    logic [Bits-1:0] bytes;
    logic [31:0] lane, clamps;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [32:0] clamped;  // a narrow type keeps 16 bits at most
    /* verilator lint_on UNUSEDSIGNAL */
    {lane, clamps, clamped} = '0;
    if (take_i && body_i[isa_pkg::VectorStoreAt]) begin
      bytes = result_i;
      if (out_type != isa_pkg::TypeS32) begin
        for (lane = 0; lane < Lanes; lane++) begin
          clamped = lane_pkg::clamp(result_i[lane*32+:32], out_type);
          if (out_type == isa_pkg::TypeS16) bytes[lane*16+:16] = clamped[15:0];
          else bytes[lane*8+:8] = clamped[7:0];
          clamps += 32'(clamped[32]);
        end
      end
      packed_q <= bytes;
    end
    clamps_o <= rst_ni ? chip_pkg::SideBits'(clamps) : '0;
  end

  always_ff @(posedge clk_i) begin : reduce
    logic [63:0] total;
    logic [31:0] lane;
    {total, lane} = '0;
    if (take_i && reduction != isa_pkg::ReductionNone) begin
      if (col != '0) total = total_q;
      else if (body_i[isa_pkg::VectorResumeAt]) total = resumed_i;
      else total = reduction == isa_pkg::ReductionMax ? 64'hffff_ffff_8000_0000 : '0;
      for (lane = 0; lane < Lanes; lane++) begin
        if (lane < 32'(unmasked)) total = lane_pkg::reduce(reduction, total, reduced_i[lane*32+:32]);
      end
      total_q <= total;
    end
  end

  always_ff @(posedge clk_i) begin : order
    logic row_ends;
    row_ends = col + 16'(width) == body_i[isa_pkg::VectorColsAt+:isa_pkg::VectorColsBits];
    if (take_i) begin
      pending_q <= {
        {2{row_ends && reduction != isa_pkg::ReductionNone}}, body_i[isa_pkg::VectorStoreAt]
      };
      closing_q <= row_ends && row + 1'b1 == body_i[isa_pkg::VectorRowsAt+:isa_pkg::VectorRowsBits];
      row_q <= row;
      col_q <= col;
      width_q <= width;
    end else begin
      if (writing) pending_q <= pending_q & ~current;
      if (retire_o) closing_q <= 1'b0;
    end
    if (!rst_ni) {pending_q, closing_q} <= '0;
    fault_o <= rst_ni && writing && to_table && !in_tables;
  end
endmodule
