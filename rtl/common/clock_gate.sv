// Stops the clock of logic that has nothing to do, which saves a chip power and a simulator time.
// The clock has every edge of a reset, every edge with wake_i, and Linger more after each.
//
// The logic behind a gate must work the same if its clock never stops. Synthesis relies on that, and
// passes the clock through, as an FPGA needs. So does a simulation with SYSTOLE_FREE_CLOCKS. For a
// chip, put the library's gating cell in place of the latch and the AND.
//
// Latency: none. Handshake: none.
module clock_gate #(
    parameter int Linger = 2  // from 2
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic wake_i,
    output logic clk_o
);
`ifdef SYNTHESIS
  assign clk_o = clk_i;
`elsif SYSTOLE_FREE_CLOCKS
  assign clk_o = clk_i;
`else
  logic [Linger-1:0] woken_q;
  logic wake, open;

  assign wake = wake_i || !rst_ni;

  always_ff @(posedge clk_i) woken_q <= {woken_q[Linger-2:0], wake};

  // The latch is shut while the clock is high, so no glitch of wake_i gets through.
  always_latch if (!clk_i) open = wake || woken_q != '0;

  assign clk_o = clk_i && open;
`endif
endmodule
