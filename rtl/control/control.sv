// Everything that is no data path: the host's registers, instruction fetch, the sequencer and the
// counters. docs/units/control.md has the diagram.
//
// Latency: an instruction can start in the cycle after the last one that it waits for retires.
// Handshakes: a unit takes its instruction in the cycle of start_o, which needs ready_i, and raises
// retire_i for one cycle for each instruction, in order.
module control #(
    parameter int Rows        = 2,
    parameter int Cols        = 2,
    parameter int Banks       = 2,
    parameter int SramKib     = 1,
    parameter int AccRows     = 2,
    parameter int Lanes       = 2,
    parameter int BusBytes    = 4,
    parameter int WeightPorts = 1,
    parameter int Ports       = 6   // of the SRAM
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    output logic                             irq_o,
    output systole_probe_t                   probe_o,
    // AXI4-Lite
    input  logic                             s_axil_awvalid_i,
    output logic                             s_axil_awready_o,
    input  logic [                     11:0] s_axil_awaddr_i,
    input  logic                             s_axil_wvalid_i,
    output logic                             s_axil_wready_o,
    input  logic [                     31:0] s_axil_wdata_i,
    input  logic [                      3:0] s_axil_wstrb_i,
    output logic                             s_axil_bvalid_o,
    input  logic                             s_axil_bready_i,
    output logic [                      1:0] s_axil_bresp_o,
    input  logic                             s_axil_arvalid_i,
    output logic                             s_axil_arready_o,
    input  logic [                     11:0] s_axil_araddr_i,
    output logic                             s_axil_rvalid_o,
    input  logic                             s_axil_rready_i,
    output logic [                     31:0] s_axil_rdata_o,
    output logic [                      1:0] s_axil_rresp_o,
    // Instruction fetch: bursts, and their beats, which are never refused
    input  logic                             burst_room_i,
    output logic                             burst_o,  // only with burst_room_i
    output logic [                     47:0] address_o,
    output logic [                      7:0] length_o,
    input  logic                             beat_i,
    input  logic [           BusBytes*8-1:0] beat_data_i,
    input  logic                             beat_error_i,
    // The units, a bit for each, and the next instruction of each
    input  logic [   isa_pkg::UnitCount-1:0] ready_i,
    output logic [   isa_pkg::UnitCount-1:0] start_o,
    output logic [   isa_pkg::UnitCount-1:0] executing_o,  // from the cycle after start_o
    input  logic [   isa_pkg::UnitCount-1:0] retire_i,
    output systole_transfer_t                load_o,
    output systole_matmul_t                  matmul_o,
    output logic [isa_pkg::HeaderOpBits-1:0] matmul_op_o,
    output systole_vector_body_t             vector_o,
    output systole_transfer_t                store_o,
    // Their faults
    input  logic                             range_fault_i,
    input  logic                             load_fault_i,
    input  logic                             store_fault_i,
    // What is counted
    input  systole_activity_t                activity_i,
    input  logic [                Banks-1:0] bank_reads_i,
    input  logic [                Banks-1:0] bank_writes_i,
    input  logic [                Ports-1:0] grants_i  // low for a port that is refused
);
  localparam int Units = isa_pkg::UnitCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;

  // Between the registers and the rest
  logic launch, counters_wait, running;
  logic [47:0] program_address;
  logic [31:0] program_words, dispatched;
  logic [2:0] fault;
  logic [Units*16-1:0] unit_status;
  logic [Units*32-1:0] unit_oldest;
  logic [4:0] counter;
  logic [63:0] count;
  // Between fetch and the sequencer
  logic word_valid, word_error, exhausted, take_word, stop_fetch, fetch_quiet;
  logic [63:0] word;
  // From the sequencer to the counters
  logic counting, waits_for_load;
  logic [OpBits-1:0] waiting_op;

  // Fetch and the sequencer rest while the units work through long instructions. The most that they
  // do by themselves is to take an instruction from its last word to its start.
  logic program_clk, program_event;

  assign program_event = launch || burst_o || beat_i || take_word || start_o != '0 || retire_i != '0
                      || range_fault_i || load_fault_i || store_fault_i;

  clock_gate #(.Linger(6)) u_gate (.clk_i, .rst_ni, .wake_i(program_event), .clk_o(program_clk));

  registers #(
      .Rows(Rows), .Cols(Cols), .Banks(Banks), .SramKib(SramKib), .AccRows(AccRows), .Lanes(Lanes),
      .BusBytes(BusBytes), .WeightPorts(WeightPorts)
  ) u_registers (
      .clk_i, .rst_ni,
      .awvalid_i(s_axil_awvalid_i), .awready_o(s_axil_awready_o), .awaddr_i(s_axil_awaddr_i),
      .wvalid_i(s_axil_wvalid_i), .wready_o(s_axil_wready_o), .wdata_i(s_axil_wdata_i),
      .wstrb_i(s_axil_wstrb_i),
      .bvalid_o(s_axil_bvalid_o), .bready_i(s_axil_bready_i), .bresp_o(s_axil_bresp_o),
      .arvalid_i(s_axil_arvalid_i), .arready_o(s_axil_arready_o), .araddr_i(s_axil_araddr_i),
      .rvalid_o(s_axil_rvalid_o), .rready_i(s_axil_rready_i), .rdata_o(s_axil_rdata_o),
      .rresp_o(s_axil_rresp_o),
      .start_o(launch), .counters_wait_o(counters_wait), .program_o(program_address),
      .words_o(program_words),
      .running_i(running), .done_o(irq_o), .fault_i(fault), .dispatched_i(dispatched),
      .unit_status_i(unit_status), .unit_oldest_i(unit_oldest),
      .counter_o(counter), .count_i(count)
  );

  fetch #(.BusBytes(BusBytes)) u_fetch (
      .clk_i(program_clk), .rst_ni,
      .start_i(launch), .program_i(program_address), .words_i(program_words),
      .stop_i(stop_fetch), .quiet_o(fetch_quiet),
      .burst_room_i, .burst_o, .address_o, .length_o, .beat_i, .beat_data_i, .beat_error_i,
      .valid_o(word_valid), .take_i(take_word), .word_o(word), .error_o(word_error),
      .exhausted_o(exhausted)
  );

  sequencer u_sequencer (
      .clk_i(program_clk), .rst_ni,
      .start_i(launch), .counters_wait_i(counters_wait), .running_o(running),
      .counting_o(counting), .fault_o(fault),
      .word_valid_i(word_valid), .take_o(take_word), .word_i(word), .word_error_i(word_error),
      .exhausted_i(exhausted), .stop_fetch_o(stop_fetch), .fetch_quiet_i(fetch_quiet),
      .ready_i, .start_o, .retire_i, .executing_o,
      .load_o, .matmul_o, .matmul_op_o, .vector_o, .store_o,
      .range_fault_i, .load_fault_i, .store_fault_i,
      .dispatched_o(dispatched), .unit_status_o(unit_status), .unit_oldest_o(unit_oldest),
      .matmul_waits_for_load_o(waits_for_load), .op_o(waiting_op)
  );

  counters #(.Banks(Banks), .Ports(Ports), .BusBytes(BusBytes)) u_counters (
      .clk_i, .rst_ni,
      .clear_i(launch), .counting_i(counting),
      .started_i(start_o), .executing_i(executing_o), .retired_i(retire_i),
      .waits_for_load_i(waits_for_load), .waiting_op_i(waiting_op), .fetch_beat_i(beat_i),
      .activity_i, .bank_reads_i, .bank_writes_i, .grants_i,
      .select_i(counter), .value_o(count), .probe_o
  );

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && !running) begin : rests_between_programs
      assert ((bank_reads_i | bank_writes_i) == '0 && activity_i.active_pes == '0);
    end
  end
`endif
endmodule
