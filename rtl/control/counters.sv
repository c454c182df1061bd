// Shows each cycle on the probe, and adds it to the counters. It registers every input before any
// logic, so that being watched lengthens no path of the chip.
//
// Latency: a cycle is on probe_o in the next, and in value_o two cycles later.
// Handshakes: none.
module counters #(
    parameter int Banks    = 2,
    parameter int Ports    = 2,
    parameter int BusBytes = 4
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             clear_i,           // only between programs
    input  logic                             counting_i,
    // From the sequencer and fetch
    input  logic [   isa_pkg::UnitCount-1:0] started_i,
    input  logic [   isa_pkg::UnitCount-1:0] executing_i,
    input  logic [   isa_pkg::UnitCount-1:0] retired_i,
    input  logic                             waits_for_load_i,  // the next matmul does
    input  logic [isa_pkg::HeaderOpBits-1:0] waiting_op_i,      // charged if no row enters
    input  logic                             fetch_beat_i,
    // From the units and the SRAM
    input  systole_activity_t                activity_i,
    input  logic [                Banks-1:0] bank_reads_i,
    input  logic [                Banks-1:0] bank_writes_i,
    input  logic [                Ports-1:0] grants_i,          // low for a port that is refused
    // Results
    input  logic [                      4:0] select_i,          // below CounterCount
    output logic [                     63:0] value_o,
    output systole_probe_t                   probe_o
);
  localparam int Count = isa_pkg::CounterCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;

  // The sample: the inputs of the cycle before.
  systole_activity_t seen_q;
  logic counting_q, waits_for_load_q, fetch_beat_q;
  logic [isa_pkg::UnitCount-1:0] started_q, executing_q, retired_q;
  logic [OpBits-1:0] waiting_op_q;
  logic [Banks-1:0] bank_reads_q, bank_writes_q;
  logic [Ports-1:0] refused_q;

  always_ff @(posedge clk_i) begin
    counting_q       <= rst_ni && counting_i;
    seen_q           <= activity_i;
    waits_for_load_q <= waits_for_load_i;
    fetch_beat_q     <= fetch_beat_i;
    started_q        <= started_i;
    executing_q      <= executing_i;
    retired_q        <= retired_i;
    waiting_op_q     <= waiting_op_i;
    bank_reads_q     <= bank_reads_i;
    bank_writes_q    <= bank_writes_i;
    refused_q        <= ~grants_i;
  end

  // What the probe and the counters both make of it.
  logic [2:0] state;
  logic [7:0] fetched, loaded, stored;
  logic [19:0] sram_read;
  logic [11:0] sram_written;

  cycle_state u_cycle_state (
      .row_i(seen_q.row), .starved_i(seen_q.starved), .feeding_i(seen_q.feeding),
      .draining_i(seen_q.draining), .load_traffic_i(seen_q.load_traffic),
      .waits_for_load_i(waits_for_load_q), .executing_i(executing_q), .state_o(state)
  );

  assign fetched = fetch_beat_q ? 8'(BusBytes) : '0;
  assign loaded = seen_q.load_beat ? seen_q.load_bytes : '0;
  assign stored = seen_q.store_beat ? seen_q.store_bytes : '0;
  assign sram_read = seen_q.matmul_read + 20'(seen_q.vector_read) + 20'(seen_q.store_read);
  assign sram_written = 12'(seen_q.load_written) + 12'(seen_q.vector_written);

  assign probe_o.counting = counting_q;
  assign probe_o.state = state;
  assign probe_o.op = seen_q.row ? seen_q.row_op : waiting_op_q;
  assign probe_o.active_pes = seen_q.active_pes;
  assign probe_o.row_macs = seen_q.row ? seen_q.row_macs : '0;
  assign probe_o.busy = executing_q;
  assign probe_o.dram_read_bytes = fetched | loaded;  // they share one channel
  assign probe_o.dram_write_bytes = stored;
  assign probe_o.sram_read_bytes = sram_read;
  assign probe_o.sram_write_bytes = sram_written;
  assign probe_o.started = started_q;
  assign probe_o.retired = retired_q;
  assign probe_o.reserved_120 = '0;
  assign probe_o.bank_reads = 64'(bank_reads_q);
  assign probe_o.bank_writes = 64'(bank_writes_q);

  // What the sample adds to each counter.
  wire [19:0] amounts[Count];
  wire [63:0] counts[Count];

  function automatic logic [19:0] ones(input logic [Ports-1:0] bits);
    logic [31:0] p;
    ones = '0;
    for (p = 0; p < Ports; p++) ones = ones + 20'(bits[p]);
  endfunction

  assign amounts[isa_pkg::CounterCycles] = 20'd1;
  assign amounts[isa_pkg::CounterMacs] = 20'(seen_q.active_pes);
  assign amounts[isa_pkg::CounterArrayCycles] = 20'(seen_q.occupied);
  assign amounts[isa_pkg::CounterDramReadBytes] = 20'(8'(fetched | loaded));
  assign amounts[isa_pkg::CounterDramWriteBytes] = 20'(stored);
  assign amounts[isa_pkg::CounterSramReadBytes] = sram_read;
  assign amounts[isa_pkg::CounterSramWriteBytes] = 20'(sram_written);
  assign amounts[isa_pkg::CounterDramInstructionBytes] = 20'(fetched);
  assign amounts[isa_pkg::CounterBankConflicts] = ones(refused_q);
  assign amounts[isa_pkg::CounterVectorCycles] = 20'(executing_q[isa_pkg::UnitVector]);
  assign amounts[isa_pkg::CounterSaturations] = 20'(seen_q.saturations);
  assign amounts[isa_pkg::CounterInstructions] =
      20'(retired_q[0]) + 20'(retired_q[1]) + 20'(retired_q[2]) + 20'(retired_q[3]);

  for (genvar t = 0; t < isa_pkg::TrafficCount; t++) begin : g_traffic
    assign amounts[isa_pkg::CounterDramWeightBytes+t] =
        (seen_q.load_traffic == 2'(t) ? 20'(loaded) : '0)
        + (seen_q.store_traffic == 2'(t) ? 20'(stored) : '0);
  end

  for (genvar s = 0; s < isa_pkg::StateCount; s++) begin : g_state
    assign amounts[isa_pkg::CounterStateCompute+s] = 20'(state == 3'(s));
  end

  // An amount rests in a register before the long addition, so the counts need no enable.
  for (genvar c = 0; c < Count; c++) begin : g_counter
    logic [19:0] amount_q;
    logic [63:0] count_q;

    assign counts[c] = count_q;

    always_ff @(posedge clk_i) begin
      amount_q <= counting_q ? amounts[c] : '0;
      count_q  <= !rst_ni || clear_i ? '0 : count_q + 64'(amount_q);
    end
  end

  assign value_o = counts[select_i];

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && counting_q) begin : one_read_beat_a_cycle
      assert (!(fetch_beat_q && seen_q.load_beat));
    end
    if (rst_ni && clear_i) begin : clears_no_pending_sample
      assert (!counting_q);
    end
    if (rst_ni && counting_q) begin : bank_reads_or_writes
      assert ((bank_reads_q & bank_writes_q) == '0);
    end
  end
`endif
endmodule
