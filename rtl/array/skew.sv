// Delays lane i by i + 1 enabled cycles, or with Reverse the last lane by 1 and the first by Lanes.
//
// Stage s delays the lanes whose delay has bit s set by 2^s, in a ring. That stores as many bits as
// a triangle of registers, but moves only a few words a cycle.
//
// Latency: as above, from a register. Handshake: none. Everything moves only with enable_i.
module skew #(
    parameter int Lanes   = 2,
    parameter int Width   = 8,
    parameter int Reverse = 0
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   enable_i,
    input  logic [Lanes*Width-1:0] data_i,
    output logic [Lanes*Width-1:0] data_o
);
  localparam int Stages = $clog2(Lanes);
  localparam int Bits = Lanes * Width;
  localparam int FirstDeepStage = 5;  // a ring of 32 words or more is a RAM, read a slot ahead

  function automatic logic [Bits-1:0] lanes_of(input int stage);
    int lane, delay;
    for (lane = 0; lane < Lanes; lane = lane + 1) begin
      delay = Reverse != 0 ? Lanes - 1 - lane : lane;
      lanes_of[lane*Width+:Width] = {Width{(delay >> stage) % 2 == 1}};
    end
  endfunction

  // Stage s counts its slots in the low s bits.
  logic [Stages-1:0] slot_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) slot_q <= '0;
    else if (enable_i) slot_q <= slot_q + 1'b1;
  end

  for (genvar s = 0; s < Stages; s++) begin : g_stage
    localparam logic [Bits-1:0] Delayed = lanes_of(s);

    logic [Bits-1:0] entering, oldest, leaving;

    if (s == 0) begin : g_register
      assign entering = data_i;

      always_ff @(posedge clk_i) if (enable_i) oldest <= entering;
    end else begin : g_ring
      logic [s-1:0] slot;

      assign entering = g_stage[s-1].leaving;
      assign slot = slot_q[s-1:0];

      if (s < FirstDeepStage) begin : g_registers
        logic [Bits-1:0] ring_q[1<<s];

        assign oldest = ring_q[slot&{s{enable_i}}];  // gated for fan-out

        always_ff @(posedge clk_i) if (enable_i) ring_q[slot] <= entering;
      end else begin : g_ram
        ram_macro #(
            .Depth(1 << s),
            .Width(Bits)
        ) u_ring (
            .clk_i,
            .read_i     (enable_i),
            .read_row_i (slot + 1'b1),
            .data_o     (oldest),
            .write_i    (enable_i),
            .write_row_i(slot),
            .data_i     (entering)
        );
      end
    end

    assign leaving = oldest & Delayed | entering & ~Delayed;
  end

  always_ff @(posedge clk_i) if (enable_i) data_o <= g_stage[Stages-1].leaving;
endmodule
