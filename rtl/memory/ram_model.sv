// The behavioural model inside every memory wrapper: one read port and one write port, both
// clocked. Synthesis for an FPGA infers block RAM from it. It may be shaped for the simulator.
//
// Latency and handshake: as in ram_macro.
module ram_model #(
    parameter int Depth   = 2,
    parameter int RowBits = 1,
    parameter int Width   = 8,
    parameter int Strobes = 1,  // equal parts of a word, each with a write enable
    parameter bit OneRow  = 0   // a write comes only with a read of its row, as on a single port
) (
    input  logic               clk_i,
    input  logic               read_i,
    input  logic [RowBits-1:0] read_row_i,
    output logic [  Width-1:0] data_o,
    input  logic               write_i,
    input  logic [RowBits-1:0] write_row_i,
    input  logic [Strobes-1:0] strobe_i,
    input  logic [  Width-1:0] data_i
);
  localparam int Part = Width / Strobes;

  // No user needs the word that is being written, so synthesis adds no logic to define it.
  (* ram_style = "block", no_rw_check *) logic [Width-1:0] rows_q[Depth];

`ifdef VERILATOR
  // Whole words, since Verilator refuses a write to a part in a loop that it does not unroll. Each
  // input is read once, in its enabled branch, so that what drives an idle memory costs nothing.
  always_ff @(posedge clk_i) begin : access
    logic [Width-1:0] word, old;
    logic [Strobes-1:0] strobe;
    logic [RowBits-1:0] row;
    logic [31:0] s;
    {row, s} = '0;
    if (read_i) begin
      row = read_row_i;
      data_o <= rows_q[row];
    end
    if (write_i) begin
      if (!OneRow) row = write_row_i;
      word   = data_i;
      strobe = strobe_i;
      if (!(&strobe)) begin
        old = rows_q[row];
        for (s = 0; s < Strobes; s++) if (!strobe[s]) word[s*Part+:Part] = old[s*Part+:Part];
      end
      /* verilator lint_off BLKSEQ */
      rows_q[row] = word;  // only this process reads the array, and has done so
      /* verilator lint_on BLKSEQ */
    end
  end
`else
  always_ff @(posedge clk_i) begin
    if (read_i) data_o <= rows_q[read_row_i];
    for (int s = 0; s < Strobes; s++) begin
      if (write_i && strobe_i[s]) rows_q[write_row_i][s*Part+:Part] <= data_i[s*Part+:Part];
    end
  end
`endif
endmodule
