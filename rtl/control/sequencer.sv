// Runs a program: dispatches its instructions in order to one queue for each unit, starts each when
// its waits are over, and ends when all have retired.
//
// After an illegal instruction or a failed fetch, the earlier instructions still run. After a fault
// in a unit nothing more starts, and the program ends when what has started has retired.
module sequencer (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  start_i,          // only while not running_o
    input  logic                                  counters_wait_i,  // with start_i
    output logic                                  running_o,
    output logic                                  counting_o,
    output logic [                           2:0] fault_o,
    // Fetch
    input  logic                                  word_valid_i,
    input  logic [                          63:0] word_i,
    input  logic                                  word_error_i,
    input  logic                                  exhausted_i,
    output logic                                  take_o,
    output logic                                  stop_fetch_o,
    input  logic                                  fetch_quiet_i,
    // The units, a bit for each
    input  logic [        isa_pkg::UnitCount-1:0] ready_i,
    output logic [        isa_pkg::UnitCount-1:0] start_o,
    input  logic [        isa_pkg::UnitCount-1:0] retire_i,
    output logic [        isa_pkg::UnitCount-1:0] executing_o,
    output logic [isa_pkg::TransferLength*64-1:0] load_o,
    output logic [  isa_pkg::MatmulLength*64-1:0] matmul_o,
    output logic [     isa_pkg::HeaderOpBits-1:0] matmul_op_o,
    output logic [      vector_pkg::BodyBits-1:0] vector_o,
    output logic [isa_pkg::TransferLength*64-1:0] store_o,
    input  logic                                  range_fault_i,
    input  logic                                  load_fault_i,
    input  logic                                  store_fault_i,
    // For the registers and the counters
    output logic [                          31:0] dispatched_o,
    output logic [     isa_pkg::UnitCount*16-1:0] unit_status_o,
    output logic [     isa_pkg::UnitCount*32-1:0] unit_oldest_o,
    output logic                                  matmul_waits_for_load_o,
    output logic [     isa_pkg::HeaderOpBits-1:0] op_o   // of a cycle in which no row enters
);
  localparam int Units = isa_pkg::UnitCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;

  logic fresh_n;  // every program starts from the state of a reset
  logic decoded, dispatch, ended, is_barrier, proceeding, finished, counters_on_q;
  logic [63:0] header;
  logic [vector_pkg::BodyBits-1:0] body;
  logic [2:0] decode_fault, unit_fault_q;
  logic [Units-1:0] push, room, valid, empty;
  logic [Units*32-1:0] retired, targets;
  logic [3:0] opcode;
  logic [1:0] counting;

  assign fresh_n = rst_ni && !start_i;

  decoder u_decoder (
      .clk_i       (clk_i),
      .rst_ni      (fresh_n),
      .word_valid_i(word_valid_i),
      .word_i      (word_i),
      .word_error_i(word_error_i),
      .exhausted_i (exhausted_i),
      .take_o      (take_o),
      .valid_o     (decoded),
      .dispatch_i  (dispatch),
      .header_o    (header),
      .body_o      (body),
      .ended_o     (ended),
      .fault_o     (decode_fault)
  );

  assign opcode = header[isa_pkg::HeaderOpcodeAt+:isa_pkg::HeaderOpcodeBits];
  assign counting = body[isa_pkg::BarrierCountingAt+:isa_pkg::BarrierCountingBits];
  assign proceeding = running_o && unit_fault_q == isa_pkg::FaultNone;
  assign is_barrier = proceeding && decoded && opcode == isa_pkg::OpcodeBarrier && &empty;
  assign dispatch = is_barrier || push != '0;
  // Opcodes are in the order of the units.
  assign push = proceeding && decoded ? room & Units'(1) << opcode - isa_pkg::OpcodeLoad : '0;
  assign start_o = proceeding ? valid & ready_i : '0;

  for (genvar u = 0; u < Units; u++) begin : g_unit
    localparam int BodyBits = 2'(u) == isa_pkg::UnitVector ? vector_pkg::BodyBits
        : 2'(u) == isa_pkg::UnitMatmul ? isa_pkg::MatmulLength * 64 : isa_pkg::TransferLength * 64;

    logic is_older;
    logic [15:0] status;
    logic [Units-1:0] waits;
    logic [BodyBits-1:0] next_body;
    logic [31:0] dispatched, done, index, oldest, earlier_index;
    logic [OpBits-1:0] op, earlier_op;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [OpBits-1:0] next_op;  // only the array reports the op of its work
    logic [31:0] oldest_index;  // nothing comes after the last unit
    /* verilator lint_on UNUSEDSIGNAL */
    logic [OpBits-1:0] oldest_op;

    // Wait fields are in the order of the units. A wait of NoWait needs no special case, since a
    // queue never holds that many.
    assign targets[u*32+:32] = dispatched - 32'(header[isa_pkg::HeaderWaitLoadAt+u*8+:8]);
    assign retired[u*32+:32] = done;
    assign empty[u] = dispatched == done;

    unit_queue #(
        .BodyBits(BodyBits)
    ) u_queue (
        .clk_i         (clk_i),
        .rst_ni        (fresh_n),
        .push_i        (push[u]),
        .body_i        (body[BodyBits-1:0]),
        .op_i          (header[isa_pkg::HeaderOpAt+:OpBits]),
        .index_i       (dispatched_o),
        .targets_i     (targets),
        .room_o        (room[u]),
        .dispatched_o  (dispatched),
        .retired_i     (retired),
        .valid_o       (valid[u]),
        .waits_o       (waits),
        .start_i       (start_o[u]),
        .body_o        (next_body),
        .op_o          (next_op),
        .executing_o   (executing_o[u]),
        .retire_i      (retire_i[u]),
        .retired_o     (done),
        .oldest_index_o(index),
        .oldest_op_o   (op)
    );

    assign status = {waits, 3'b0, executing_o[u], 8'(dispatched - done)};
    assign oldest = empty[u] ? dispatched_o : index;

    if (u == 0) begin : g_first
      assign earlier_index = dispatched_o;
      assign earlier_op = header[isa_pkg::HeaderOpAt+:OpBits];
    end else begin : g_later
      assign earlier_index = g_unit[u-1].oldest_index;
      assign earlier_op = g_unit[u-1].oldest_op;
    end
    assign is_older = !empty[u] && index < earlier_index;
    assign oldest_index = is_older ? index : earlier_index;
    assign oldest_op = is_older ? op : earlier_op;
  end

  assign unit_status_o = {g_unit[3].status, g_unit[2].status, g_unit[1].status, g_unit[0].status};
  assign unit_oldest_o = {g_unit[3].oldest, g_unit[2].oldest, g_unit[1].oldest, g_unit[0].oldest};
  assign load_o = g_unit[0].next_body;
  assign matmul_o = g_unit[1].next_body;
  assign matmul_op_o = g_unit[1].next_op;
  assign matmul_waits_for_load_o = g_unit[1].waits[isa_pkg::UnitLoad];
  assign vector_o = g_unit[2].next_body;
  assign store_o = g_unit[3].next_body;

  // Work comes before age, or a load that runs far ahead would take the cycles of other ops.
  assign op_o = executing_o[isa_pkg::UnitMatmul] ? g_unit[1].op
              : executing_o[isa_pkg::UnitVector] ? g_unit[2].op : g_unit[Units-1].oldest_op;

  // A unit's fault comes earlier in the program than the decoder's.
  assign fault_o = unit_fault_q != isa_pkg::FaultNone ? unit_fault_q : decode_fault;
  assign stop_fetch_o = fault_o != isa_pkg::FaultNone;
  assign finished = fetch_quiet_i && (proceeding ? ended && &empty : executing_o == '0);
  assign counting_o = running_o && counters_on_q;

  always_ff @(posedge clk_i) begin
    if (!fresh_n) begin
      running_o     <= rst_ni;
      counters_on_q <= !counters_wait_i;
      dispatched_o  <= '0;
      unit_fault_q  <= isa_pkg::FaultNone;
    end else begin
      if (finished) running_o <= 1'b0;
      if (dispatch) dispatched_o <= dispatched_o + 1'b1;
      if (is_barrier && counting != isa_pkg::CountingKeep) begin
        counters_on_q <= counting == isa_pkg::CountingStart;
      end
      if (proceeding) begin
        if (range_fault_i) unit_fault_q <= isa_pkg::FaultRange;
        else if (load_fault_i) unit_fault_q <= isa_pkg::FaultLoadBus;
        else if (store_fault_i) unit_fault_q <= isa_pkg::FaultStoreBus;
      end
    end
  end

  logic unused_words;
  assign unused_words = ^header[isa_pkg::HeaderWordsAt+:isa_pkg::HeaderWordsBits];

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (fresh_n && is_barrier) begin : barrier_finds_every_unit_idle
      assert (executing_o == '0 && start_o == '0);
    end
  end
`endif
endmodule
