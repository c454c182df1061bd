// One unit's instructions, from dispatch to retirement. The next one may start once every unit has
// retired as many instructions as it waits for. A program is too short for the counts to wrap.
module unit_queue #(
    parameter int BodyBits = 64
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    // Dispatch
    input  logic                             push_i,       // only with room_o
    input  logic [             BodyBits-1:0] body_i,
    input  logic [isa_pkg::HeaderOpBits-1:0] op_i,
    input  logic [                     31:0] index_i,      // in the program
    input  logic [isa_pkg::UnitCount*32-1:0] targets_i,    // by unit; may be negative
    output logic                             room_o,
    output logic [                     31:0] dispatched_o,
    // The unit
    input  logic [isa_pkg::UnitCount*32-1:0] retired_i,    // by unit
    output logic                             valid_o,
    output logic [   isa_pkg::UnitCount-1:0] waits_o,      // the units that hold the next one back
    input  logic                             start_i,      // only with valid_o
    output logic [             BodyBits-1:0] body_o,
    output logic [isa_pkg::HeaderOpBits-1:0] op_o,
    output logic                             executing_o,
    input  logic                             retire_i,
    output logic [                     31:0] retired_o,
    // The oldest instruction that has not retired
    output logic [                     31:0] oldest_index_o,
    output logic [isa_pkg::HeaderOpBits-1:0] oldest_op_o
);
  localparam int Depth = isa_pkg::QueueDepth;
  localparam int SlotBits = $clog2(Depth);

  logic [BodyBits-1:0] bodies_q[Depth];
  logic [isa_pkg::UnitCount*32-1:0] targets_q[Depth];
  logic [isa_pkg::HeaderOpBits-1:0] ops_q[Depth];
  logic [31:0] indices_q[Depth];
  logic [SlotBits:0] started_q;

  logic [SlotBits-1:0] tail, next, oldest;
  logic [isa_pkg::UnitCount-1:0] lacking;
  logic queued;

  assign tail = dispatched_o[SlotBits-1:0];
  assign next = started_q[SlotBits-1:0];
  assign oldest = retired_o[SlotBits-1:0];

  assign room_o = dispatched_o - retired_o != Depth;
  assign queued = started_q != dispatched_o[SlotBits:0];
  assign executing_o = started_q != retired_o[SlotBits:0];

  for (genvar u = 0; u < isa_pkg::UnitCount; u++) begin : g_wait
    assign lacking[u] = 1'((retired_i[u*32+:32] - targets_q[next][u*32+:32]) >> 31);
  end

  assign waits_o = queued ? lacking : '0;
  assign valid_o = queued && waits_o == '0;
  assign body_o = bodies_q[next];
  assign op_o = ops_q[next];
  assign oldest_index_o = indices_q[oldest];
  assign oldest_op_o = ops_q[oldest];

  always_ff @(posedge clk_i) begin
    if (push_i) begin
      bodies_q[tail]  <= body_i;
      targets_q[tail] <= targets_i;
      ops_q[tail]     <= op_i;
      indices_q[tail] <= index_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {dispatched_o, started_q, retired_o} <= '0;
    end else begin
      if (push_i) dispatched_o <= dispatched_o + 1'b1;
      if (start_i) started_q <= started_q + 1'b1;
      if (retire_i) retired_o <= retired_o + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && retire_i) begin : retires_what_it_started
      assert (executing_o);
    end
    if (rst_ni && push_i) begin : keeps_every_unretired_slot
      assert (dispatched_o - retired_o < Depth);
    end
    if (rst_ni && start_i) begin : starts_after_its_waits
      assert (queued && lacking == '0);
    end
  end
`endif
endmodule
