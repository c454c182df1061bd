// Systole: an int8 weight-stationary accelerator. A host points the registers at a program in
// memory and starts it. The chip fetches the program and its data over AXI4, and raises irq_o when
// the last result has been written back.
//
// Reset is synchronous. No output depends combinationally on an input.
module systole #(
    parameter int Rows        = 16,
    parameter int Cols        = 16,
    parameter int Banks       = 16,
    parameter int SramKib     = 1024,
    parameter int AccRows     = 512,
    parameter int Lanes       = Cols,
    parameter int BusBytes    = 32,
    parameter int WeightPorts = 1,
    parameter int Flat        = 0      // 1: the grid that is written for simulation speed
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    output logic                  irq_o,
    output logic [         255:0] probe_o,           // what happened in the cycle before
    // AXI4-Lite: the registers
    input  logic                  s_axil_awvalid_i,
    output logic                  s_axil_awready_o,
    input  logic [          11:0] s_axil_awaddr_i,
    input  logic                  s_axil_wvalid_i,
    output logic                  s_axil_wready_o,
    input  logic [          31:0] s_axil_wdata_i,
    input  logic [           3:0] s_axil_wstrb_i,
    output logic                  s_axil_bvalid_o,
    input  logic                  s_axil_bready_i,
    output logic [           1:0] s_axil_bresp_o,
    input  logic                  s_axil_arvalid_i,
    output logic                  s_axil_arready_o,
    input  logic [          11:0] s_axil_araddr_i,
    output logic                  s_axil_rvalid_o,
    input  logic                  s_axil_rready_i,
    output logic [          31:0] s_axil_rdata_o,
    output logic [           1:0] s_axil_rresp_o,
    // AXI4: the memory
    output logic                  m_axi_arvalid_o,
    input  logic                  m_axi_arready_i,
    output logic                  m_axi_arid_o,
    output logic [          47:0] m_axi_araddr_o,
    output logic [           7:0] m_axi_arlen_o,
    output logic [           2:0] m_axi_arsize_o,
    output logic [           1:0] m_axi_arburst_o,
    input  logic                  m_axi_rvalid_i,
    output logic                  m_axi_rready_o,
    input  logic                  m_axi_rid_i,
    input  logic [BusBytes*8-1:0] m_axi_rdata_i,
    input  logic [           1:0] m_axi_rresp_i,
    input  logic                  m_axi_rlast_i,
    output logic                  m_axi_awvalid_o,
    input  logic                  m_axi_awready_i,
    output logic                  m_axi_awid_o,
    output logic [          47:0] m_axi_awaddr_o,
    output logic [           7:0] m_axi_awlen_o,
    output logic [           2:0] m_axi_awsize_o,
    output logic [           1:0] m_axi_awburst_o,
    output logic                  m_axi_wvalid_o,
    input  logic                  m_axi_wready_i,
    output logic [BusBytes*8-1:0] m_axi_wdata_o,
    output logic [  BusBytes-1:0] m_axi_wstrb_o,
    output logic                  m_axi_wlast_o,
    input  logic                  m_axi_bvalid_i,
    output logic                  m_axi_bready_o,
    input  logic                  m_axi_bid_i,
    input  logic [           1:0] m_axi_bresp_i
);
  localparam int LineBytes = 1 << $clog2(Rows > Cols ? Rows : Cols);
  localparam int SramBytes = SramKib * 1024;
  localparam int Band = (Rows + WeightPorts - 1) / WeightPorts;
  localparam int Bands = (Rows + Band - 1) / Band;  // weight ports that have a row to feed

  // Lines that an access of each writer can touch, and that it can write in one cycle.
  localparam int VectorSpan = (Lanes * 4 + LineBytes - 2) / LineBytes + 1;
  localparam int LoadSpan = (BusBytes + LineBytes - 2) / LineBytes + 1;
  localparam int VectorLines = VectorSpan < Banks ? VectorSpan : Banks;
  localparam int LoadLines = LoadSpan < Banks ? LoadSpan : Banks;

  // The SRAM's ports by priority: activations, weights, vector write and read, load, store.
  localparam int VectorPort = 1 + Bands;
  localparam int LoadPort = VectorPort + 2;
  localparam int StorePort = LoadPort + 1;
  localparam int Ports = StorePort + 1;

  localparam int Units = isa_pkg::UnitCount;
  localparam int IndexBits = chip_pkg::LineIndexBits;
  localparam logic [1:0] Incr = 2'b01;

  // Control
  logic start, counters_wait, running, counting;
  logic [47:0] program_address;
  logic [31:0] program_words, dispatched;
  logic [2:0] fault, state;
  logic [Units*16-1:0] unit_status;
  logic [Units*32-1:0] unit_oldest;
  logic [4:0] counter;
  logic [63:0] count, word;
  logic word_valid, word_error, exhausted, take_word, stop_fetch, fetch_quiet;
  logic [Units-1:0] ready, started, retired, executing;
  logic [isa_pkg::TransferLength*64-1:0] load_body, store_body;
  logic [isa_pkg::MatmulLength*64-1:0] matmul_body;
  logic [vector_pkg::BodyBits-1:0] vector_body;
  logic [isa_pkg::HeaderOpBits-1:0] matmul_op, waiting_op, row_op;
  logic waits_for_load, load_bus_fault, store_bus_fault;
  logic load_fault, matmul_fault, vector_fault, store_fault, acc_fault;

  // The bus
  logic fetch_room, fetch_burst, fetch_beat, load_room, load_burst, load_beat;
  logic [47:0] fetch_address, load_address;
  logic [7:0] fetch_length, load_length, load_bytes, store_bytes;
  logic [2:0] load_size;
  logic [1:0] load_traffic, store_traffic;

  // The SRAM
  logic [Ports*Banks-1:0] want;
  logic [Ports*IndexBits-1:0] line;
  logic [Ports-1:0] grant;
  logic [VectorLines*LineBytes*8-1:0] vector_data;
  logic [VectorLines*LineBytes-1:0] vector_strobe;
  logic [LoadLines*LineBytes*8-1:0] load_data;
  logic [LoadLines*LineBytes-1:0] load_strobe;
  logic [Banks*LineBytes*8-1:0] bank_data;
  logic [Banks-1:0] bank_reads, bank_writes;
  logic [chip_pkg::AccessBits-1:0] load_written, vector_written, vector_read, store_read;
  logic [19:0] matmul_read;

  // The array and the accumulators
  logic update, accumulate, acc_ready, acc_read, row, feeding, occupied, starved, draining;
  logic [chip_pkg::AccRowBits-1:0] update_row, acc_row;
  logic [Cols*32-1:0] sums, acc_data;
  logic [16:0] row_macs, active_pes;
  logic [chip_pkg::SideBits:0] saturations;

  parameter_check #(
      .Rows       (Rows),
      .Cols       (Cols),
      .Banks      (Banks),
      .SramKib    (SramKib),
      .AccRows    (AccRows),
      .Lanes      (Lanes),
      .BusBytes   (BusBytes),
      .WeightPorts(WeightPorts),
      .LineBytes  (LineBytes)
  ) u_parameter_check ();

  registers #(
      .Rows       (Rows),
      .Cols       (Cols),
      .Banks      (Banks),
      .SramKib    (SramKib),
      .AccRows    (AccRows),
      .Lanes      (Lanes),
      .BusBytes   (BusBytes),
      .WeightPorts(WeightPorts)
  ) u_registers (
      .clk_i          (clk_i),
      .rst_ni         (rst_ni),
      .awvalid_i      (s_axil_awvalid_i),
      .awready_o      (s_axil_awready_o),
      .awaddr_i       (s_axil_awaddr_i),
      .wvalid_i       (s_axil_wvalid_i),
      .wready_o       (s_axil_wready_o),
      .wdata_i        (s_axil_wdata_i),
      .wstrb_i        (s_axil_wstrb_i),
      .bvalid_o       (s_axil_bvalid_o),
      .bready_i       (s_axil_bready_i),
      .bresp_o        (s_axil_bresp_o),
      .arvalid_i      (s_axil_arvalid_i),
      .arready_o      (s_axil_arready_o),
      .araddr_i       (s_axil_araddr_i),
      .rvalid_o       (s_axil_rvalid_o),
      .rready_i       (s_axil_rready_i),
      .rdata_o        (s_axil_rdata_o),
      .rresp_o        (s_axil_rresp_o),
      .start_o        (start),
      .counters_wait_o(counters_wait),
      .program_o      (program_address),
      .words_o        (program_words),
      .running_i      (running),
      .done_o         (irq_o),
      .fault_i        (fault),
      .dispatched_i   (dispatched),
      .unit_status_i  (unit_status),
      .unit_oldest_i  (unit_oldest),
      .counter_o      (counter),
      .count_i        (count)
  );

  fetch #(
      .BusBytes(BusBytes)
  ) u_fetch (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .start_i     (start),
      .program_i   (program_address),
      .words_i     (program_words),
      .stop_i      (stop_fetch),
      .quiet_o     (fetch_quiet),
      .burst_room_i(fetch_room),
      .burst_o     (fetch_burst),
      .address_o   (fetch_address),
      .length_o    (fetch_length),
      .beat_i      (fetch_beat),
      .beat_data_i (m_axi_rdata_i),
      .beat_error_i(m_axi_rresp_i[1]),
      .valid_o     (word_valid),
      .take_i      (take_word),
      .word_o      (word),
      .error_o     (word_error),
      .exhausted_o (exhausted)
  );

  sequencer u_sequencer (
      .clk_i                  (clk_i),
      .rst_ni                 (rst_ni),
      .start_i                (start),
      .counters_wait_i        (counters_wait),
      .running_o              (running),
      .counting_o             (counting),
      .fault_o                (fault),
      .word_valid_i           (word_valid),
      .word_i                 (word),
      .word_error_i           (word_error),
      .exhausted_i            (exhausted),
      .take_o                 (take_word),
      .stop_fetch_o           (stop_fetch),
      .fetch_quiet_i          (fetch_quiet),
      .ready_i                (ready),
      .start_o                (started),
      .retire_i               (retired),
      .executing_o            (executing),
      .load_o                 (load_body),
      .matmul_o               (matmul_body),
      .matmul_op_o            (matmul_op),
      .vector_o               (vector_body),
      .store_o                (store_body),
      .range_fault_i          (|{load_fault, matmul_fault, vector_fault, store_fault, acc_fault}),
      .load_fault_i           (load_bus_fault),
      .store_fault_i          (store_bus_fault),
      .dispatched_o           (dispatched),
      .unit_status_o          (unit_status),
      .unit_oldest_o          (unit_oldest),
      .matmul_waits_for_load_o(waits_for_load),
      .op_o                   (waiting_op)
  );

  read_channel #(
      .BusBytes(BusBytes)
  ) u_read_channel (
      .clk_i          (clk_i),
      .rst_ni         (rst_ni),
      .fetch_room_o   (fetch_room),
      .fetch_i        (fetch_burst),
      .fetch_address_i(fetch_address),
      .fetch_length_i (fetch_length),
      .fetch_beat_o   (fetch_beat),
      .load_room_o    (load_room),
      .load_i         (load_burst),
      .load_address_i (load_address),
      .load_length_i  (load_length),
      .load_size_i    (load_size),
      .load_beat_o    (load_beat),
      .arvalid_o      (m_axi_arvalid_o),
      .arready_i      (m_axi_arready_i),
      .arid_o         (m_axi_arid_o),
      .araddr_o       (m_axi_araddr_o),
      .arlen_o        (m_axi_arlen_o),
      .arsize_o       (m_axi_arsize_o),
      .rvalid_i       (m_axi_rvalid_i),
      .rready_i       (m_axi_rready_o),
      .rid_i          (m_axi_rid_i)
  );

  load_dma #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .BusBytes (BusBytes),
      .Lines    (LoadLines)
  ) u_load (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .start_i      (started[isa_pkg::UnitLoad]),
      .body_i       (load_body),
      .ready_o      (ready[isa_pkg::UnitLoad]),
      .retire_o     (retired[isa_pkg::UnitLoad]),
      .burst_room_i (load_room),
      .burst_o      (load_burst),
      .address_o    (load_address),
      .length_o     (load_length),
      .size_o       (load_size),
      .beat_ready_o (m_axi_rready_o),
      .beat_i       (load_beat),
      .beat_data_i  (m_axi_rdata_i),
      .beat_error_i (m_axi_rresp_i[1]),
      .beat_bytes_o (load_bytes),
      .traffic_o    (load_traffic),
      .want_o       (want[LoadPort*Banks+:Banks]),
      .line_o       (line[LoadPort*IndexBits+:IndexBits]),
      .grant_i      (grant[LoadPort]),
      .data_o       (load_data),
      .strobe_o     (load_strobe),
      .moved_o      (load_written),
      .range_fault_o(load_fault),
      .bus_fault_o  (load_bus_fault)
  );

  matmul_unit #(
      .Rows     (Rows),
      .Cols     (Cols),
      .Bands    (Bands),
      .Flat     (Flat),
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes)
  ) u_matmul (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .start_i     (started[isa_pkg::UnitMatmul]),
      .body_i      (matmul_body),
      .op_i        (matmul_op),
      .ready_o     (ready[isa_pkg::UnitMatmul]),
      .retire_o    (retired[isa_pkg::UnitMatmul]),
      .want_o      (want[0+:VectorPort*Banks]),
      .line_o      (line[0+:VectorPort*IndexBits]),
      .grant_i     (grant[0+:VectorPort]),
      .bank_data_i (bank_data),
      .moved_o     (matmul_read),
      .fault_o     (matmul_fault),
      .update_o    (update),
      .update_row_o(update_row),
      .accumulate_o(accumulate),
      .sums_o      (sums),
      .row_o       (row),
      .row_op_o    (row_op),
      .row_macs_o  (row_macs),
      .active_o    (active_pes),
      .feeding_o   (feeding),
      .occupied_o  (occupied),
      .starved_o   (starved),
      .draining_o  (draining)
  );

  accumulators #(
      .Cols   (Cols),
      .AccRows(AccRows)
  ) u_accumulators (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .update_i    (update),
      .update_row_i(update_row),
      .accumulate_i(accumulate),
      .sums_i      (sums),
      .read_row_i  (acc_row),
      .read_ready_o(acc_ready),
      .read_i      (acc_read),
      .read_data_o (acc_data),
      .fault_o     (acc_fault)
  );

  vector_unit #(
      .Cols     (Cols),
      .Lanes    (Lanes),
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .Lines    (VectorLines)
  ) u_vector (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .start_i      (started[isa_pkg::UnitVector]),
      .body_i       (vector_body),
      .ready_o      (ready[isa_pkg::UnitVector]),
      .retire_o     (retired[isa_pkg::UnitVector]),
      .want_o       (want[VectorPort*Banks+:2*Banks]),
      .line_o       (line[VectorPort*IndexBits+:2*IndexBits]),
      .grant_i      (grant[VectorPort+:2]),
      .data_o       (vector_data),
      .strobe_o     (vector_strobe),
      .bank_data_i  (bank_data),
      .written_o    (vector_written),
      .read_o       (vector_read),
      .acc_row_o    (acc_row),
      .acc_ready_i  (acc_ready),
      .acc_read_o   (acc_read),
      .acc_data_i   (acc_data),
      .fault_o      (vector_fault),
      .saturations_o(saturations)
  );

  store_dma #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .BusBytes (BusBytes)
  ) u_store (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .start_i      (started[isa_pkg::UnitStore]),
      .body_i       (store_body),
      .ready_o      (ready[isa_pkg::UnitStore]),
      .retire_o     (retired[isa_pkg::UnitStore]),
      .awvalid_o    (m_axi_awvalid_o),
      .awready_i    (m_axi_awready_i),
      .awaddr_o     (m_axi_awaddr_o),
      .awlen_o      (m_axi_awlen_o),
      .awsize_o     (m_axi_awsize_o),
      .wvalid_o     (m_axi_wvalid_o),
      .wready_i     (m_axi_wready_i),
      .wdata_o      (m_axi_wdata_o),
      .wstrb_o      (m_axi_wstrb_o),
      .wlast_o      (m_axi_wlast_o),
      .bvalid_i     (m_axi_bvalid_i),
      .berror_i     (m_axi_bresp_i[1]),
      .beat_bytes_o (store_bytes),
      .traffic_o    (store_traffic),
      .want_o       (want[StorePort*Banks+:Banks]),
      .line_o       (line[StorePort*IndexBits+:IndexBits]),
      .grant_i      (grant[StorePort]),
      .bank_data_i  (bank_data),
      .moved_o      (store_read),
      .range_fault_o(store_fault),
      .bus_fault_o  (store_bus_fault)
  );

  sram #(
      .Banks      (Banks),
      .LineBytes  (LineBytes),
      .SramBytes  (SramBytes),
      .Ports      (Ports),
      .VectorPort (VectorPort),
      .LoadPort   (LoadPort),
      .VectorLines(VectorLines),
      .LoadLines  (LoadLines)
  ) u_sram (
      .clk_i          (clk_i),
      .want_i         (want),
      .line_i         (line),
      .grant_o        (grant),
      .vector_data_i  (vector_data),
      .vector_strobe_i(vector_strobe),
      .load_data_i    (load_data),
      .load_strobe_i  (load_strobe),
      .data_o         (bank_data),
      .reading_o      (bank_reads),
      .writing_o      (bank_writes)
  );

  cycle_state u_cycle_state (
      .row_i           (row),
      .starved_i       (starved),
      .feeding_i       (feeding),
      .draining_i      (draining),
      .waits_for_load_i(waits_for_load),
      .load_traffic_i  (load_traffic),
      .executing_i     (executing),
      .state_o         (state)
  );

  counters #(
      .Banks(Banks),
      .Ports(Ports)
  ) u_counters (
      .clk_i             (clk_i),
      .rst_ni            (rst_ni),
      .clear_i           (start),
      .counting_i        (counting),
      .state_i           (state),
      .op_i              (row ? row_op : waiting_op),
      .active_pes_i      (active_pes),
      .row_macs_i        (row ? row_macs : 17'd0),
      .occupied_i        (occupied),
      .started_i         (started),
      .executing_i       (executing),
      .retired_i         (retired),
      .saturations_i     (saturations),
      .fetch_beat_i      (fetch_beat),
      .fetch_bytes_i     (8'(BusBytes)),
      .load_beat_i       (load_beat),
      .load_bytes_i      (load_bytes),
      .load_traffic_i    (load_traffic),
      .store_beat_i      (m_axi_wvalid_o && m_axi_wready_i),
      .store_bytes_i     (store_bytes),
      .store_traffic_i   (store_traffic),
      .sram_read_bytes_i (matmul_read + 20'(vector_read) + 20'(store_read)),
      .sram_write_bytes_i(12'(load_written) + 12'(vector_written)),
      .bank_reads_i      (bank_reads),
      .bank_writes_i     (bank_writes),
      .grants_i          (grant),
      .select_i          (counter),
      .value_o           (count),
      .probe_o           (probe_o)
  );

  assign m_axi_arburst_o = Incr;
  assign m_axi_awburst_o = Incr;
  assign m_axi_awid_o = 1'b0;
  assign m_axi_bready_o = 1'b1;

  // The DMAs count their own beats, and the upper bit of a response marks both kinds of error.
  logic unused_bus;
  assign unused_bus = ^{m_axi_rlast_i, m_axi_rresp_i[0], m_axi_bid_i, m_axi_bresp_i[0]};

`ifndef SYNTHESIS
  always @(posedge clk_i) begin : check_grants
    logic [Banks-1:0] granted, shared;
    {granted, shared} = '0;
    for (int p = 0; p < Ports; p++) begin
      if (grant[p]) shared = shared | granted & want[p*Banks+:Banks];
      if (grant[p]) granted = granted | want[p*Banks+:Banks];
    end
    if (rst_ni) begin : bank_has_one_port
      assert (shared == '0);
    end
  end
`endif
endmodule
