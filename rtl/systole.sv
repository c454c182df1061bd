// Systole: an int8 accelerator, weight-stationary by default. A host points the registers at a
// program in memory and starts it. The chip fetches the program and its data over AXI4, and raises
// irq_o when the last result has been written back.
//
// Latency: each unit's is in its header, and docs/units/ adds them up.
// Handshakes: AXI's. No output depends combinationally on an input. Reset is synchronous, and must
// last two rising edges.
module systole #(
    parameter int Rows             = 16,
    parameter int Cols             = 16,
    parameter int Banks            = 16,
    parameter int SramKib          = 1024,
    parameter int AccRows          = 512,
    parameter int Lanes            = Cols,
    parameter int BusBytes         = 32,
    parameter int WeightPorts      = 1,
    parameter int Flat             = 0,     // 1: the grid that is written for simulation speed
    parameter int OutputStationary = 0      // 1: sums stay in the PEs, and weights pass through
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

  // Between control and the units
  logic [Units-1:0] ready, started, executing, retired;
  systole_transfer_t load_body, store_body;
  systole_matmul_t matmul_body;
  logic [isa_pkg::HeaderOpBits-1:0] matmul_op;
  systole_vector_body_t vector_body;
  logic load_fault, matmul_fault, vector_fault, store_fault, acc_fault;  // out of range
  logic load_bus_fault, store_bus_fault;
  systole_activity_t activity;

  // The read channels' two users
  logic fetch_room, fetch_burst, fetch_beat, load_room, load_burst, load_beat;
  logic [47:0] fetch_address, load_address;
  logic [7:0] fetch_length, load_length;
  logic [2:0] load_size;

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

  // The accumulators
  logic acc_clk, update, accumulate, acc_wanted, acc_ready, acc_read;
  logic [chip_pkg::AccRowBits-1:0] update_row, acc_row;
  logic [Cols*32-1:0] sums, acc_data;

  // A unit's clock runs from the start of an instruction until what it reports has ended.
  for (genvar u = 0; u < Units; u++) begin : g_gate
    logic clk;

    clock_gate u_gate (.clk_i, .rst_ni, .wake_i(started[u] || executing[u]), .clk_o(clk));
  end

  clock_gate u_acc_gate (.clk_i, .rst_ni, .wake_i(update || acc_wanted), .clk_o(acc_clk));

  parameter_check #(
      .Rows(Rows), .Cols(Cols), .Banks(Banks), .SramKib(SramKib), .AccRows(AccRows), .Lanes(Lanes),
      .BusBytes(BusBytes), .WeightPorts(WeightPorts), .LineBytes(LineBytes),
      .OutputStationary(OutputStationary)
  ) u_parameter_check ();

  control #(
      .Rows(Rows), .Cols(Cols), .Banks(Banks), .SramKib(SramKib), .AccRows(AccRows), .Lanes(Lanes),
      .BusBytes(BusBytes), .WeightPorts(WeightPorts), .Ports(Ports)
  ) u_control (
      .burst_room_i(fetch_room), .burst_o(fetch_burst), .address_o(fetch_address),
      .length_o(fetch_length),
      .beat_i(fetch_beat), .beat_data_i(m_axi_rdata_i), .beat_error_i(m_axi_rresp_i[1]),
      .ready_i(ready), .start_o(started), .executing_o(executing), .retire_i(retired),
      .load_o(load_body), .matmul_o(matmul_body), .matmul_op_o(matmul_op), .vector_o(vector_body),
      .store_o(store_body),
      .range_fault_i(|{load_fault, matmul_fault, vector_fault, store_fault, acc_fault}),
      .load_fault_i(load_bus_fault), .store_fault_i(store_bus_fault),
      .activity_i(activity), .bank_reads_i(bank_reads), .bank_writes_i(bank_writes),
      .grants_i(grant),
      .*  // the clock, the reset, irq_o, probe_o and s_axil_*
  );

  read_channel #(.BusBytes(BusBytes)) u_read_channel (
      .clk_i, .rst_ni,
      .fetch_room_o(fetch_room), .fetch_i(fetch_burst), .fetch_address_i(fetch_address),
      .fetch_length_i(fetch_length), .fetch_beat_o(fetch_beat),
      .load_room_o(load_room), .load_i(load_burst), .load_address_i(load_address),
      .load_length_i(load_length), .load_size_i(load_size), .load_beat_o(load_beat),
      .arvalid_o(m_axi_arvalid_o), .arready_i(m_axi_arready_i), .arid_o(m_axi_arid_o),
      .araddr_o(m_axi_araddr_o), .arlen_o(m_axi_arlen_o), .arsize_o(m_axi_arsize_o),
      .rvalid_i(m_axi_rvalid_i), .rready_i(m_axi_rready_o), .rid_i(m_axi_rid_i)
  );

  load_dma #(
      .Banks(Banks), .LineBytes(LineBytes), .SramBytes(SramBytes), .BusBytes(BusBytes),
      .Lines(LoadLines)
  ) u_load (
      .clk_i(g_gate[0].clk), .rst_ni,
      .start_i(started[isa_pkg::UnitLoad]), .body_i(load_body),
      .ready_o(ready[isa_pkg::UnitLoad]), .retire_o(retired[isa_pkg::UnitLoad]),
      .burst_room_i(load_room), .burst_o(load_burst), .address_o(load_address),
      .length_o(load_length), .size_o(load_size),
      .beat_ready_o(m_axi_rready_o), .beat_i(load_beat), .beat_data_i(m_axi_rdata_i),
      .beat_error_i(m_axi_rresp_i[1]),
      .want_o(want[LoadPort*Banks+:Banks]), .line_o(line[LoadPort*IndexBits+:IndexBits]),
      .grant_i(grant[LoadPort]), .data_o(load_data), .strobe_o(load_strobe),
      .range_fault_o(load_fault), .bus_fault_o(load_bus_fault),
      .beat_bytes_o(activity.load_bytes), .traffic_o(activity.load_traffic),
      .moved_o(activity.load_written)
  );

  matmul_unit #(
      .Rows(Rows), .Cols(Cols), .Bands(Bands), .Flat(Flat), .Banks(Banks), .LineBytes(LineBytes),
      .SramBytes(SramBytes), .OutputStationary(OutputStationary)
  ) u_matmul (
      .clk_i(g_gate[1].clk), .rst_ni,
      .start_i(started[isa_pkg::UnitMatmul]), .body_i(matmul_body), .op_i(matmul_op),
      .ready_o(ready[isa_pkg::UnitMatmul]), .retire_o(retired[isa_pkg::UnitMatmul]),
      .want_o(want[0+:VectorPort*Banks]), .line_o(line[0+:VectorPort*IndexBits]),
      .grant_i(grant[0+:VectorPort]), .bank_data_i(bank_data),
      .update_o(update), .update_row_o(update_row), .accumulate_o(accumulate), .sums_o(sums),
      .fault_o(matmul_fault),
      .moved_o(activity.matmul_read), .row_o(activity.row), .row_op_o(activity.row_op),
      .row_macs_o(activity.row_macs), .active_o(activity.active_pes),
      .feeding_o(activity.feeding), .occupied_o(activity.occupied), .starved_o(activity.starved),
      .draining_o(activity.draining)
  );

  accumulators #(.Cols(Cols), .AccRows(AccRows)) u_accumulators (
      .clk_i(acc_clk), .rst_ni,
      .update_i(update), .update_row_i(update_row), .accumulate_i(accumulate), .sums_i(sums),
      .read_row_i(acc_row), .read_wanted_i(acc_wanted), .read_ready_o(acc_ready), .read_i(acc_read),
      .read_data_o(acc_data), .fault_o(acc_fault)
  );

  vector_unit #(
      .Cols(Cols), .Lanes(Lanes), .Banks(Banks), .LineBytes(LineBytes), .SramBytes(SramBytes),
      .Lines(VectorLines)
  ) u_vector (
      .clk_i(g_gate[2].clk), .rst_ni,
      .start_i(started[isa_pkg::UnitVector]), .body_i(vector_body),
      .ready_o(ready[isa_pkg::UnitVector]), .retire_o(retired[isa_pkg::UnitVector]),
      .want_o(want[VectorPort*Banks+:2*Banks]), .line_o(line[VectorPort*IndexBits+:2*IndexBits]),
      .grant_i(grant[VectorPort+:2]), .data_o(vector_data), .strobe_o(vector_strobe),
      .bank_data_i(bank_data),
      .acc_row_o(acc_row), .acc_wanted_o(acc_wanted), .acc_ready_i(acc_ready),
      .acc_read_o(acc_read), .acc_data_i(acc_data),
      .fault_o(vector_fault),
      .written_o(activity.vector_written), .read_o(activity.vector_read),
      .saturations_o(activity.saturations)
  );

  store_dma #(
      .Banks(Banks), .LineBytes(LineBytes), .SramBytes(SramBytes), .BusBytes(BusBytes)
  ) u_store (
      .clk_i(g_gate[3].clk), .rst_ni,
      .start_i(started[isa_pkg::UnitStore]), .body_i(store_body),
      .ready_o(ready[isa_pkg::UnitStore]), .retire_o(retired[isa_pkg::UnitStore]),
      .awvalid_o(m_axi_awvalid_o), .awready_i(m_axi_awready_i), .awaddr_o(m_axi_awaddr_o),
      .awlen_o(m_axi_awlen_o), .awsize_o(m_axi_awsize_o),
      .wvalid_o(m_axi_wvalid_o), .wready_i(m_axi_wready_i), .wdata_o(m_axi_wdata_o),
      .wstrb_o(m_axi_wstrb_o), .wlast_o(m_axi_wlast_o),
      .bvalid_i(m_axi_bvalid_i), .berror_i(m_axi_bresp_i[1]),
      .want_o(want[StorePort*Banks+:Banks]), .line_o(line[StorePort*IndexBits+:IndexBits]),
      .grant_i(grant[StorePort]), .bank_data_i(bank_data),
      .range_fault_o(store_fault), .bus_fault_o(store_bus_fault),
      .beat_bytes_o(activity.store_bytes), .traffic_o(activity.store_traffic),
      .moved_o(activity.store_read)
  );

  sram #(
      .Banks(Banks), .LineBytes(LineBytes), .SramBytes(SramBytes), .Ports(Ports),
      .VectorPort(VectorPort), .LoadPort(LoadPort), .VectorLines(VectorLines), .LoadLines(LoadLines)
  ) u_sram (
      .clk_i, .rst_ni,
      .want_i(want), .line_i(line), .grant_o(grant),
      .vector_data_i(vector_data), .vector_strobe_i(vector_strobe),
      .load_data_i(load_data), .load_strobe_i(load_strobe),
      .data_o(bank_data), .reading_o(bank_reads), .writing_o(bank_writes)
  );

  assign activity.load_beat = load_beat;
  assign activity.store_beat = m_axi_wvalid_o && m_axi_wready_i;

  assign m_axi_arburst_o = Incr;
  assign m_axi_awburst_o = Incr;
  assign m_axi_awid_o = 1'b0;
  assign m_axi_bready_o = 1'b1;

  // The DMAs count their own beats, and the upper bit of a response marks both kinds of error.
  logic unused_bus;
  assign unused_bus = ^{m_axi_rlast_i, m_axi_rresp_i[0], m_axi_bid_i, m_axi_bresp_i[0]};
endmodule
