// Runs a program: dispatches its instructions in order to one queue for each unit, starts each when
// its waits are over, and ends when all have retired.
//
// After an illegal instruction or a failed fetch, the earlier instructions still run. After a fault
// in a unit nothing more starts, and the program ends when what has started has retired.
//
// Latency: an instruction starts four cycles after its last word is taken, or later, and in the
// cycle after the last retirement that it waits for.
// Handshakes: a word moves with take_o. start_o needs ready_i, and only one gate lies between them.
module sequencer (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             start_i,          // only while not running_o
    input  logic                             counters_wait_i,  // with start_i
    output logic                             running_o,
    output logic                             counting_o,
    output logic [                      2:0] fault_o,          // isa_pkg::fault_e
    // Fetch
    input  logic                             word_valid_i,
    input  logic [                     63:0] word_i,
    input  logic                             word_error_i,
    input  logic                             exhausted_i,
    output logic                             take_o,
    output logic                             stop_fetch_o,
    input  logic                             fetch_quiet_i,
    // The units, a bit for each, and the next instruction of each
    input  logic [   isa_pkg::UnitCount-1:0] ready_i,
    output logic [   isa_pkg::UnitCount-1:0] start_o,
    input  logic [   isa_pkg::UnitCount-1:0] retire_i,
    output logic [   isa_pkg::UnitCount-1:0] executing_o,
    output systole_transfer_t                load_o,
    output systole_matmul_t                  matmul_o,
    output logic [isa_pkg::HeaderOpBits-1:0] matmul_op_o,
    output systole_vector_body_t             vector_o,
    output systole_transfer_t                store_o,
    input  logic                             range_fault_i,
    input  logic                             load_fault_i,
    input  logic                             store_fault_i,
    // For the registers and the counters
    output logic [                     31:0] dispatched_o,
    output logic [isa_pkg::UnitCount*16-1:0] unit_status_o,
    output logic [isa_pkg::UnitCount*32-1:0] unit_oldest_o,
    output logic                             matmul_waits_for_load_o,
    output logic [isa_pkg::HeaderOpBits-1:0] op_o              // of a cycle in which no row enters
);
  localparam int Units = isa_pkg::UnitCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;

  typedef enum logic [1:0] {
    Idle,
    Proceeding,
    Aborting     // a unit has faulted
  } run_e;

  run_e state_q;
  logic fresh_n;  // every program starts from the state of a reset
  logic proceeding, counters_on_q;
  logic [2:0] decode_fault, unit_fault_q;

  assign fresh_n = rst_ni && !start_i;
  assign running_o = state_q != Idle;
  assign proceeding = state_q == Proceeding;

  // Decode and dispatch
  logic decoded, dispatch, ended, passes_barrier;
  logic [vector_pkg::BodyBits-1:0] body;
  logic [Units-1:0] push, room, valid, empty;
  logic [Units*8-1:0] wait_fields;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_header_t header;
  systole_barrier_t barrier;
  /* verilator lint_on UNUSEDSIGNAL */

  decoder u_decoder (
      .clk_i, .rst_ni(fresh_n),
      .word_valid_i, .word_i, .word_error_i, .exhausted_i, .take_o,
      .valid_o(decoded), .dispatch_i(dispatch), .header_o(header), .body_o(body),
      .ended_o(ended), .fault_o(decode_fault)
  );

  assign barrier = body[63:0];
  assign wait_fields =
      {header.wait_store, header.wait_vector, header.wait_matmul, header.wait_load};
  assign push = proceeding && decoded ? room & {
    header.opcode == isa_pkg::OpcodeStore, header.opcode == isa_pkg::OpcodeVector,
    header.opcode == isa_pkg::OpcodeMatmul, header.opcode == isa_pkg::OpcodeLoad
  } : '0;
  assign passes_barrier =
      proceeding && decoded && header.opcode == isa_pkg::OpcodeBarrier && &empty;
  assign dispatch = passes_barrier || push != '0;
  assign start_o = proceeding ? valid & ready_i : '0;

  // The queues
  logic [Units*32-1:0] awaited, retired, oldest_indices;
  logic [Units*OpBits-1:0] oldest_ops;

  for (genvar u = 0; u < Units; u++) begin : g_unit
    localparam int BodyBits = 2'(u) == isa_pkg::UnitVector ? vector_pkg::BodyBits
        : 2'(u) == isa_pkg::UnitMatmul ? isa_pkg::MatmulLength * 64 : isa_pkg::TransferLength * 64;

    logic [BodyBits-1:0] next_body;
    logic [31:0] dispatched;
    logic [7:0] unretired;
    logic [Units-1:0] waits;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [OpBits-1:0] next_op;  // only the array reports the op of its work
    /* verilator lint_on UNUSEDSIGNAL */

    unit_queue #(.BodyBits(BodyBits)) u_queue (
        .clk_i, .rst_ni(fresh_n),
        .push_i(push[u]), .body_i(body[BodyBits-1:0]), .op_i(header.op), .index_i(dispatched_o),
        .awaited_i(awaited), .room_o(room[u]), .dispatched_o(dispatched),
        .retired_i(retired), .retiring_i(retire_i),
        .valid_o(valid[u]), .waits_o(waits), .start_i(start_o[u]), .body_o(next_body),
        .op_o(next_op), .executing_o(executing_o[u]), .retire_i(retire_i[u]),
        .retired_o(retired[u*32+:32]), .unretired_o(unretired),
        .oldest_index_o(oldest_indices[u*32+:32]), .oldest_op_o(oldest_ops[u*OpBits+:OpBits])
    );

    // A wait field says how many of the unit's latest instructions may still be unretired. NoWait
    // needs no special case, since a queue never holds that many.
    assign awaited[u*32+:32] = dispatched + ~(32'(wait_fields[u*8+:8]));
    assign empty[u] = unretired == '0;
    assign unit_status_o[u*16+:16] = {waits, 3'b0, executing_o[u], unretired};
    assign unit_oldest_o[u*32+:32] = empty[u] ? dispatched_o : oldest_indices[u*32+:32];
  end

  assign load_o = g_unit[0].next_body;
  assign matmul_o = g_unit[1].next_body;
  assign matmul_op_o = g_unit[1].next_op;
  assign matmul_waits_for_load_o = g_unit[1].waits[isa_pkg::UnitLoad];
  assign vector_o = g_unit[2].next_body;
  assign store_o = g_unit[3].next_body;

  cycle_op u_cycle_op (
      .in_matmul_i(executing_o[isa_pkg::UnitMatmul]),
      .in_vector_i(executing_o[isa_pkg::UnitVector]),
      .empty_i(empty), .indices_i(oldest_indices), .ops_i(oldest_ops), .header_op_i(header.op),
      .op_o
  );

  // A unit's fault comes earlier in the program than the decoder's.
  assign fault_o = unit_fault_q != isa_pkg::FaultNone ? unit_fault_q : decode_fault;
  assign stop_fetch_o = fault_o != isa_pkg::FaultNone;
  assign counting_o = running_o && counters_on_q;

  always_ff @(posedge clk_i) begin
    if (dispatch) dispatched_o <= dispatched_o + 1'b1;
    if (passes_barrier && barrier.counting != isa_pkg::CountingKeep) begin
      counters_on_q <= barrier.counting == isa_pkg::CountingStart;
    end

    if (proceeding && (range_fault_i || load_fault_i || store_fault_i)) begin
      state_q <= Aborting;
      unit_fault_q <= range_fault_i ? isa_pkg::FaultRange
                    : load_fault_i ? isa_pkg::FaultLoadBus : isa_pkg::FaultStoreBus;
    end
    if (fetch_quiet_i && (proceeding ? ended && &empty : executing_o == '0)) begin
      state_q <= Idle;
    end

    if (start_i) state_q <= Proceeding;
    if (!rst_ni) state_q <= Idle;
    if (!fresh_n) begin
      counters_on_q <= !counters_wait_i;
      dispatched_o  <= '0;
      unit_fault_q  <= isa_pkg::FaultNone;
    end
  end

`ifndef SYNTHESIS
  function automatic logic [OpBits-1:0] op_of_oldest(input logic [Units-1:0] units);
    logic [31:0] u, least;
    least = '1;
    op_of_oldest = '0;
    for (u = 0; u < Units; u++) begin
      if (units[u] && oldest_indices[u*32+:32] < least) begin
        least = oldest_indices[u*32+:32];
        op_of_oldest = oldest_ops[u*OpBits+:OpBits];
      end
    end
  endfunction

  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : one_program_at_a_time
      assert (!running_o);
    end
    if (fresh_n && passes_barrier) begin : barrier_finds_every_unit_idle
      assert (executing_o == '0 && start_o == '0);
    end
    if (fresh_n && start_o != '0 && !executing_o[isa_pkg::UnitMatmul]
        && !executing_o[isa_pkg::UnitVector]) begin : charges_the_oldest_op
      assert (op_o == op_of_oldest(~empty));
    end
  end
`endif
endmodule
