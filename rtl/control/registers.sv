// The AXI4-Lite registers, one access at a time in each direction. An address that holds no
// register, and a write to one that is read-only, get SLVERR.
//
// Latency: the answer is valid two cycles after AR, or after the later of AW and W.
// Handshakes: AXI's. No READY waits for a VALID, and AW and W may come in either order.
module registers #(
    parameter int Rows        = 2,
    parameter int Cols        = 2,
    parameter int Banks       = 2,
    parameter int SramKib     = 1,
    parameter int AccRows     = 2,
    parameter int Lanes       = 2,
    parameter int BusBytes    = 4,
    parameter int WeightPorts = 1
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             awvalid_i,
    output logic                             awready_o,
    input  logic [                     11:0] awaddr_i,
    input  logic                             wvalid_i,
    output logic                             wready_o,
    input  logic [                     31:0] wdata_i,
    input  logic [                      3:0] wstrb_i,
    output logic                             bvalid_o,
    input  logic                             bready_i,
    output logic [                      1:0] bresp_o,
    input  logic                             arvalid_i,
    output logic                             arready_o,
    input  logic [                     11:0] araddr_i,
    output logic                             rvalid_o,
    input  logic                             rready_i,
    output logic [                     31:0] rdata_o,
    output logic [                      1:0] rresp_o,
    // The program
    output logic                             start_o,
    output logic                             counters_wait_o,
    output logic [                     47:0] program_o,
    output logic [                     31:0] words_o,
    input  logic                             running_i,        // from the cycle after start_o
    output logic                             done_o,           // two cycles after that ends
    input  logic [                      2:0] fault_i,
    input  logic [                     31:0] dispatched_i,
    input  logic [isa_pkg::UnitCount*16-1:0] unit_status_i,
    input  logic [isa_pkg::UnitCount*32-1:0] unit_oldest_i,
    output logic [                      4:0] counter_o,
    input  logic [                     63:0] count_i
);
  localparam logic [1:0] Okay = 2'b00, SlaveError = 2'b10;
  localparam int CounterWords = 2 * isa_pkg::CounterCount;

  // What a write to RegControl asks for.
  typedef struct packed {
    logic clear_done;
    logic counters_wait;
    logic start;
  } command_t;

  command_t command;
  logic [1:0] unit;  // whose register is read
  logic high_half;  // of a counter
  logic have_address_q, have_data_q, reading_q, busy_q;
  logic [11:0] write_address_q, read_address_q;  // of whole words
  logic [31:0] data_q;
  logic [3:0] strobe_q;

  function automatic logic [31:0] merged(input logic [31:0] old);
    logic [31:0] b;
    for (b = 0; b < 4; b++) merged[b*8+:8] = strobe_q[b] ? data_q[b*8+:8] : old[b*8+:8];
  endfunction

  function automatic logic in_block(input logic [11:0] address, input logic [11:0] first,
                                    input int words);
    in_block = 32'(12'(address - first)) < words * 4;
  endfunction

  assign awready_o = !have_address_q;
  assign wready_o  = !have_data_q;
  assign arready_o = !reading_q && !rvalid_o;

  assign command = strobe_q[0] ? 3'(data_q) : '0;
  assign unit = 2'(read_address_q >> 2);
  assign {counter_o, high_half} = 6'(read_address_q >> 2);

  // Writes. The address and the data wait here for each other.
  always_ff @(posedge clk_i) begin
    start_o <= 1'b0;
    if (awvalid_i && awready_o) begin
      have_address_q  <= 1'b1;
      write_address_q <= awaddr_i & ~12'd3;
    end
    if (wvalid_i && wready_o) begin
      have_data_q <= 1'b1;
      data_q      <= wdata_i;
      strobe_q    <= wstrb_i;
    end
    if (bready_i) bvalid_o <= 1'b0;

    if (have_address_q && have_data_q && !bvalid_o) begin
      {have_address_q, have_data_q} <= '0;
      bvalid_o <= 1'b1;
      bresp_o <= Okay;
      case (write_address_q)
        isa_pkg::RegControl: begin
          if (command.clear_done) done_o <= 1'b0;
          if (command.start && !busy_q) begin
            {start_o, busy_q, done_o} <= 3'b110;
            counters_wait_o <= command.counters_wait;
          end
        end
        isa_pkg::RegProgramLow: program_o[31:0] <= merged(program_o[31:0]) & ~32'hff;
        isa_pkg::RegProgramHigh: program_o[47:32] <= 16'(merged(32'(program_o[47:32])));
        isa_pkg::RegProgramWords: words_o <= merged(words_o);
        default: bresp_o <= SlaveError;
      endcase
    end
    if (busy_q && !start_o && !running_i) {busy_q, done_o} <= 2'b01;

    if (!rst_ni) begin
      {have_address_q, have_data_q, bvalid_o, start_o, busy_q, done_o} <= '0;
      {counters_wait_o, program_o, words_o} <= '0;
    end
  end

  // Reads. The address is registered first, since it selects among all the counters.
  always_ff @(posedge clk_i) begin
    if (arvalid_i && arready_o) read_address_q <= araddr_i & ~12'd3;
    reading_q <= rst_ni && arvalid_i && arready_o;
    rvalid_o  <= rst_ni && (reading_q || rvalid_o && !rready_i);

    if (reading_q) begin
      rresp_o <= Okay;
      case (read_address_q)
        isa_pkg::RegId: rdata_o <= isa_pkg::ChipId;
        isa_pkg::RegIsaHash: rdata_o <= isa_pkg::IsaHash;
        isa_pkg::RegControl: rdata_o <= '0;
        isa_pkg::RegStatus: rdata_o <= 32'({fault_i, 6'b0, done_o, busy_q});
        isa_pkg::RegProgramLow: rdata_o <= program_o[31:0];
        isa_pkg::RegProgramHigh: rdata_o <= 32'(program_o[47:32]);
        isa_pkg::RegProgramWords: rdata_o <= words_o;
        isa_pkg::RegDispatched: rdata_o <= dispatched_i;
        isa_pkg::RegRows: rdata_o <= Rows;
        isa_pkg::RegCols: rdata_o <= Cols;
        isa_pkg::RegBanks: rdata_o <= Banks;
        isa_pkg::RegSramKib: rdata_o <= SramKib;
        isa_pkg::RegAccRows: rdata_o <= AccRows;
        isa_pkg::RegLanes: rdata_o <= Lanes;
        isa_pkg::RegBusBytes: rdata_o <= BusBytes;
        isa_pkg::RegWeightPorts: rdata_o <= WeightPorts;
        default: begin
          if (in_block(read_address_q, isa_pkg::RegUnitStatus, isa_pkg::UnitCount)) begin
            rdata_o <= 32'(unit_status_i[unit*16+:16]);
          end else if (in_block(read_address_q, isa_pkg::RegUnitOldest, isa_pkg::UnitCount)) begin
            rdata_o <= unit_oldest_i[unit*32+:32];
          end else if (in_block(read_address_q, isa_pkg::RegCounters, CounterWords)) begin
            rdata_o <= high_half ? count_i[63:32] : count_i[31:0];
          end else begin
            rdata_o <= '0;
            rresp_o <= SlaveError;
          end
        end
      endcase
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && running_i) begin : runs_only_when_started
      assert (busy_q && !done_o);
    end
  end
`endif
endmodule
