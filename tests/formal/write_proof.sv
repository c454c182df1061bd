// The AW and W channels: for any legal stores, and any behaviour of the memory and the SRAM.
module write_proof #(
    parameter int BusBytes = 4
) (
    input logic                  clk_i,
    input logic                  rst_ni,
    input logic                  store_i,
    input systole_transfer_t     body_i,
    input logic                  grant_i,
    input logic [BusBytes*8-1:0] bank_data_i,
    input logic                  awready_i,
    input logic                  wready_i,
    input logic                  bvalid_i
);
  localparam int FirstBeatCycles = 9;  // from a store's start, if the SRAM serves it at once

  logic start, ready, awvalid, wvalid, wlast;
  logic [47:0] awaddr;
  logic [7:0] awlen;
  logic [2:0] awsize;
  logic [BusBytes*8-1:0] wdata;
  logic [BusBytes-1:0] wstrb;
  logic [7:0] addresses_q, bursts_q, responses_q;  // handshakes on AW, of WLAST, and on B
  logic bvalid;

  assign start = store_i && ready && body_i.bytes != '0;
  assign bvalid = bvalid_i && responses_q != addresses_q && responses_q != bursts_q;

  store_dma #(
      .LineBytes(BusBytes / 2),
      .BusBytes (BusBytes)
  ) u_store (
      .clk_i      (clk_i),
      .rst_ni     (rst_ni),
      .start_i    (start),
      .body_i     (body_i),
      .ready_o    (ready),
      .awvalid_o  (awvalid),
      .awready_i  (awready_i),
      .awaddr_o   (awaddr),
      .awlen_o    (awlen),
      .awsize_o   (awsize),
      .wvalid_o   (wvalid),
      .wready_i   (wready_i),
      .wdata_o    (wdata),
      .wstrb_o    (wstrb),
      .wlast_o    (wlast),
      .bvalid_i   (bvalid),
      .grant_i    (grant_i),
      .bank_data_i(bank_data_i)
  );

  address_rules #(
      .BusBytes(BusBytes)
  ) u_rules (
      .clk_i    (clk_i),
      .rst_ni   (rst_ni),
      .valid_i  (awvalid),
      .ready_i  (awready_i),
      .id_i     (1'b0),
      .address_i(awaddr),
      .length_i (awlen),
      .size_i   (awsize)
  );

  logic started_q = 1'b0;
  logic reset_q, waiting_q, sending_q, refused_q;
  logic [BusBytes*9:0] beat_q;
  logic [3:0] patience_q;  // granted cycles since the first store, while neither READY has come

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    reset_q   <= !rst_ni;
    waiting_q <= rst_ni && wvalid && !wready_i;
    beat_q    <= {wdata, wstrb, wlast};
    sending_q <= rst_ni && (sending_q || start);
    refused_q <= !rst_ni || refused_q && !awready_i && !wready_i && grant_i;
    if (!sending_q || !rst_ni) patience_q <= '0;
    else if (patience_q < FirstBeatCycles) patience_q <= patience_q + 1'b1;
  end

  // The solver picks one burst, whose address and data may come in either order.
  (* anyconst *) logic [7:0] watched;
  logic has_address_q, has_data_q;
  logic [7:0] length_q, beats_q;
  logic [BusBytes-1:0] lanes, lanes_q, first_strobe_q;
  logic [7:0] offset, top;

  assign offset = awaddr % BusBytes;
  assign top = (offset >> awsize) + 1 << awsize;
  assign lanes = {BusBytes{1'b1}} << offset & ~({BusBytes{1'b1}} << top);

  always_ff @(posedge clk_i) begin
    addresses_q <= addresses_q + (awvalid && awready_i);
    bursts_q    <= bursts_q + (wvalid && wready_i && wlast);
    responses_q <= responses_q + bvalid;
    if (awvalid && addresses_q == watched) {has_address_q, length_q, lanes_q} <= {1'b1, awlen, lanes};
    if (wvalid && wready_i && bursts_q == watched) begin
      if (beats_q == '0) first_strobe_q <= wstrb;
      beats_q    <= beats_q + 1'b1;
      has_data_q <= wlast;
    end
    if (!rst_ni) {addresses_q, bursts_q, responses_q, has_address_q, has_data_q, beats_q} <= '0;
  end

  always_comb begin
    if (started_q) begin
      data_idle_after_reset : assert (!(reset_q && wvalid));
      data_holds : assert (!waiting_q || wvalid && {wdata, wstrb, wlast} == beat_q);
      if (refused_q && patience_q == FirstBeatCycles) begin
        data_and_address_need_no_ready : assert (awvalid && wvalid);
      end
      if (has_address_q && beats_q != '0) begin
        burst_ends_with_its_length : assert (has_data_q == (beats_q == length_q + 1));
        burst_strobes_its_own_lanes : assert ((first_strobe_q & ~lanes_q) == '0);
      end
    end
  end
endmodule
