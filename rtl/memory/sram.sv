// The banks, their arbiter and the crossbar. Line n lives in bank n mod Banks.
//
// Latency, from a grant in cycle 0, so that accesses take effect in the order of their grants:
//   1  The banks are accessed. A writer supplies its lines, which land at the end of the cycle.
//   2  A reader finds its lines on data_o.
// Handshake: a port names its first line and the banks of the consecutive lines that it wants,
// until it gets its grant. That comes in the same cycle, unless an earlier port gets one of them.
module sram #(
    parameter int Banks       = 2,
    parameter int LineBytes   = 2,
    parameter int SramBytes   = 1024,
    parameter int Ports       = 2,     // in order of priority
    parameter int VectorPort  = 0,     // the two ports that write
    parameter int LoadPort    = 1,
    parameter int VectorLines = 1,     // lines that each can write in a cycle
    parameter int LoadLines   = 1
) (
    input  logic                                     clk_i,
    input  logic                                     rst_ni,
    // Cycle 0
    input  logic [                  Ports*Banks-1:0] want_i,
    input  logic [Ports*chip_pkg::LineIndexBits-1:0] line_i,
    output logic [                        Ports-1:0] grant_o,
    // Cycle 1
    input  logic [      VectorLines*LineBytes*8-1:0] vector_data_i,  // from its first line on
    input  logic [        VectorLines*LineBytes-1:0] vector_strobe_i,
    input  logic [        LoadLines*LineBytes*8-1:0] load_data_i,
    input  logic [          LoadLines*LineBytes-1:0] load_strobe_i,
    output logic [                        Banks-1:0] reading_o,
    output logic [                        Banks-1:0] writing_o,
    // Cycle 2
    output logic [            Banks*LineBytes*8-1:0] data_o          // by bank
);
  localparam int IndexBits = chip_pkg::LineIndexBits;
  localparam int LineBits = LineBytes * 8;
  localparam int Depth = SramBytes / (Banks * LineBytes);
  localparam int RowBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam int PortBits = $clog2(Ports);

  // A writer's lines, rounded up to a power of two. Banks that far apart share a multiplexer.
  localparam int VectorPeriod = 1 << $clog2(VectorLines);
  localparam int LoadPeriod = 1 << $clog2(LoadLines);

  logic [Banks-1:0] taken_q, load_banks_q, load_banks;
  logic [IndexBits-1:0] vector_line, load_line;
  logic [PortBits*Banks-1:0] owners_q;  // bit k * Banks + b is bit k of the port that has bank b
  wire [IndexBits-1:0] lines[1<<PortBits];  // by port

  bank_arbiter #(
      .Ports(Ports),
      .Banks(Banks)
  ) u_arbiter (
      .want_i,
      .grant_o
  );

  for (genvar p = 0; p < Ports; p++) begin : g_port
    logic [Banks-1:0] granted, taken;  // to this port, and to all ports up to it
    logic [PortBits*Banks-1:0] owners;  // likewise
    logic [IndexBits-1:0] line_q;

    assign granted = grant_o[p] ? want_i[p*Banks+:Banks] : '0;

    if (p == 0) begin : g_first
      assign taken  = granted;
      assign owners = '0;
    end else begin : g_later
      assign taken = g_port[p-1].taken | granted;
      for (genvar k = 0; k < PortBits; k++) begin : g_bit
        assign owners[k*Banks+:Banks] = g_port[p-1].owners[k*Banks+:Banks]
                                      | ((p >> k) % 2 == 1 ? granted : '0);
      end

`ifndef SYNTHESIS
      always @(posedge clk_i) begin
        if (rst_ni) begin : bank_has_one_port
          assert ((g_port[p-1].taken & granted) == '0);
        end
      end
`endif
    end

    always_ff @(posedge clk_i) line_q <= line_i[p*IndexBits+:IndexBits];

    assign lines[p] = line_q;
  end

  for (genvar p = Ports; p < 1 << PortBits; p++) begin : g_no_port
    assign lines[p] = '0;
  end

  always_ff @(posedge clk_i) begin
    owners_q     <= g_port[Ports-1].owners;
    load_banks_q <= g_port[LoadPort].granted;
    taken_q      <= rst_ni ? g_port[Ports-1].taken : '0;
    writing_o    <= rst_ni ? g_port[VectorPort].granted | g_port[LoadPort].granted : '0;
  end

  assign reading_o = taken_q & ~writing_o;

  // Gated for fan-out.
  assign vector_line = lines[VectorPort] & {IndexBits{|writing_o}};
  assign load_line = lines[LoadPort] & {IndexBits{|writing_o}};
  assign load_banks = writing_o & load_banks_q;

  for (genvar b = 0; b < Banks; b++) begin : g_bank
    logic [PortBits-1:0] port;
    logic [31:0] vector_place, load_place;  // of this bank's line among a writer's lines
    logic [LineBits-1:0] written;
    logic [LineBytes-1:0] strobe;

    for (genvar k = 0; k < PortBits; k++) begin : g_bit
      assign port[k] = owners_q[k*Banks+b];
    end

    assign vector_place = (b % VectorPeriod - 32'(vector_line)) % VectorPeriod;
    assign load_place = (b % LoadPeriod - 32'(load_line)) % LoadPeriod;
    assign written = load_banks[b] ? load_data_i[load_place*LineBits+:LineBits]
                                   : vector_data_i[vector_place*LineBits+:LineBits];
    assign strobe = load_banks[b] ? load_strobe_i[load_place*LineBytes+:LineBytes]
                                  : vector_strobe_i[vector_place*LineBytes+:LineBytes];

    // The row is that of the first line in this bank, from the port's first line on.
    sram_macro #(
        .Depth    (Depth),
        .RowBits  (RowBits),
        .LineBytes(LineBytes)
    ) u_macro (
        .clk_i,
        .enable_i(taken_q[b]),
        .write_i (writing_o[b]),
        .row_i   (RowBits'((32'(lines[port]) + (Banks - 1 - b)) / Banks)),
        .strobe_i(strobe),
        .data_i  (written),
        .data_o  (data_o[b*LineBits+:LineBits])
    );
  end
endmodule
