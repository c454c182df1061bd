// One unit's instructions, from dispatch to retirement. The next one may start once every unit has
// retired the instruction that it waits for. A program is too short for the counts to wrap.
//
// Latency: an instruction is read from the RAM in the cycle after its push, and its waits are
// checked in the next, so it is valid in the third. It is read as the one before it starts, so
// starts are two cycles apart or more. A wait ends in the cycle after the retirement. body_o holds
// only with valid_o.
// Handshakes: push_i needs room_o and start_i needs valid_o, which are both registers.
module unit_queue #(
    parameter int BodyBits = 64
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    // Dispatch
    input  logic                             push_i,
    input  logic [             BodyBits-1:0] body_i,
    input  logic [isa_pkg::HeaderOpBits-1:0] op_i,
    input  logic [                     31:0] index_i,     // in the program
    input  logic [isa_pkg::UnitCount*32-1:0] awaited_i,   // by unit, from 0; negative for none
    output logic                             room_o,
    output logic [                     31:0] dispatched_o,
    // Every unit's progress
    input  logic [isa_pkg::UnitCount*32-1:0] retired_i,
    input  logic [   isa_pkg::UnitCount-1:0] retiring_i,  // not yet in retired_i
    // This unit
    output logic                             valid_o,
    output logic [   isa_pkg::UnitCount-1:0] waits_o,     // the units that hold the next one back
    input  logic                             start_i,
    output logic [             BodyBits-1:0] body_o,
    output logic [isa_pkg::HeaderOpBits-1:0] op_o,
    output logic                             executing_o,
    input  logic                             retire_i,
    output logic [                     31:0] retired_o,
    output logic [                      7:0] unretired_o,
    // The oldest unretired instruction, if there is one
    output logic [                     31:0] oldest_index_o,
    output logic [isa_pkg::HeaderOpBits-1:0] oldest_op_o
);
  localparam int Units = isa_pkg::UnitCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;
  localparam int Depth = isa_pkg::QueueDepth;
  localparam int SlotBits = $clog2(Depth);

  // An instruction passes four counts: dispatched, read, started and retired. Their low bits are
  // its slot.
  logic [SlotBits:0] read_q, started_q, unretired_q;
  logic [SlotBits-1:0] tail;
  logic read;
  logic head_q;  // the next instruction's header has been read,
  logic arrived_q;  // in the last cycle. Its body follows now, which keeps start_i from that RAM
  logic [Units*32-1:0] awaited;

  assign tail = dispatched_o[SlotBits-1:0];
  assign read = read_q != dispatched_o[SlotBits:0] && (!head_q || start_i);
  assign room_o = !unretired_q[SlotBits];
  assign executing_o = started_q != retired_o[SlotBits:0];
  assign unretired_o = 8'(unretired_q);

  ram_macro #(.Depth(Depth), .Width(BodyBits)) u_bodies (
      .clk_i,
      .write_i(push_i), .write_row_i(tail), .data_i(body_i),
      .read_i(arrived_q), .read_row_i(started_q[SlotBits-1:0]), .data_o(body_o)
  );

  ram_macro #(.Depth(Depth), .Width(OpBits + Units * 32)) u_headers (
      .clk_i,
      .write_i(push_i), .write_row_i(tail), .data_i({op_i, awaited_i}),
      .read_i(read), .read_row_i(read_q[SlotBits-1:0]), .data_o({op_o, awaited})
  );

  // What the probe and the registers tell of an instruction lasts until it retires. The oldest
  // one's is in a register, which the second oldest refills, or else the one that is being pushed.
  logic [32+OpBits-1:0] labels_q[Depth];
  logic [SlotBits-1:0] second;

  // Counted from the tail, so that gates drive the wide multiplexer, and no single flip-flop does.
  assign second = tail - unretired_q[SlotBits-1:0] + 1'b1;

  always_ff @(posedge clk_i) begin
    if (push_i) labels_q[tail] <= {index_i, op_i};
    if (retire_i || unretired_q == '0) begin
      {oldest_index_o, oldest_op_o} <= unretired_q > 1 ? labels_q[second] : {index_i, op_i};
    end
  end

  // The units that, after this cycle, have yet to retire the awaited instruction. `retiring` comes
  // late, so it joins after the comparisons.
  function automatic logic [Units-1:0] lacking(input logic [Units-1:0] retiring);
    logic [31:0] u;
    for (u = 0; u < Units; u++) begin
      lacking[u] = $signed(retired_i[u*32+:32]) < $signed(awaited[u*32+:32])
          || retired_i[u*32+:32] == awaited[u*32+:32] && !retiring[u];
    end
  endfunction

  always_ff @(posedge clk_i) begin : advance
    logic [Units-1:0] waits;
    // They are found when the instruction has been read, and change only with a retirement.
    waits = waits_o;
    if (head_q && !valid_o && (waits_o == '0 || retiring_i != '0)) waits = lacking(retiring_i);
    waits_o <= waits;
    valid_o <= head_q && waits == '0 && !start_i;
    head_q  <= read || head_q && !start_i;
    arrived_q <= read;

    if (push_i) dispatched_o <= dispatched_o + 1'b1;
    if (read) read_q <= read_q + 1'b1;
    if (start_i) started_q <= started_q + 1'b1;
    if (retire_i) retired_o <= retired_o + 1'b1;
    if (push_i != retire_i) unretired_q <= push_i ? unretired_q + 1'b1 : unretired_q - 1'b1;

    if (!rst_ni) begin
      {dispatched_o, retired_o} <= '0;
      {read_q, started_q, unretired_q, head_q, arrived_q, valid_o, waits_o} <= '0;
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
      assert (head_q && lacking({Units{!start_i}}) == '0);
    end
    if (rst_ni && waits_o != '0) begin : only_the_next_one_waits
      assert (head_q && !valid_o);
    end
    if (rst_ni && retire_i) begin : retires_the_oldest
      assert ({oldest_index_o, oldest_op_o} == labels_q[retired_o[SlotBits-1:0]]);
    end
  end
`endif
endmodule
