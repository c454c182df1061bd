// Two ports on a wire that holds a beat and a credit for as long as it likes. What one is given, the
// other hands over in order. No buffer overflows, and each place in the receiver's buffer is always
// in exactly one of five states.
module link_port_proof (
    input logic clk_i,
    input logic rst_ni,
    input logic send_i,
    input logic data_i,
    input logic take_i,
    input logic wire_takes_i,
    input logic wire_gives_i,
    input logic wire_credits_i
);
  localparam int SendBeats = 2;
  localparam int ReceiveBeats = 4;

  logic room, send, tx_valid, tx_ready, tx_data, rx_valid, arrived, take, data, credit, credited;
  logic flying_q, flying_data_q;
  logic [2:0] queued_q, held_q, returning_q, credits_q;
  logic [SendBeats+ReceiveBeats-1:0] queue_q;  // the newest is lowest
  logic [2:0] count;

  assign send = send_i && room;
  assign take = take_i && arrived;
  assign rx_valid = wire_gives_i && flying_q;
  assign tx_ready = wire_takes_i && (!flying_q || rx_valid);
  assign credited = wire_credits_i && returning_q != '0;
  assign count = queued_q + flying_q + held_q;

  link_port #(.Width(1), .SendBeats(SendBeats), .ReceiveBeats(ReceiveBeats)) u_sender (
      .clk_i, .rst_ni,
      .room_o(room), .send_i(send), .send_data_i(data_i),
      .tx_valid_o(tx_valid), .tx_ready_i(tx_ready), .tx_data_o(tx_data), .credit_i(credited),
      .take_i(1'b0), .rx_valid_i(1'b0), .rx_data_i(1'b0)
  );

  link_port #(.Width(1), .SendBeats(SendBeats), .ReceiveBeats(ReceiveBeats)) u_receiver (
      .clk_i, .rst_ni,
      .rx_valid_i(rx_valid), .rx_data_i(flying_data_q), .credit_o(credit),
      .arrived_o(arrived), .take_i(take), .take_data_o(data),
      .send_i(1'b0), .send_data_i(1'b0), .tx_ready_i(1'b0), .credit_i(1'b0)
  );

  logic started_q = 1'b0;
  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    if (send) queue_q <= {queue_q, data_i};
    if (tx_valid && tx_ready) flying_data_q <= tx_data;
    flying_q    <= tx_valid && tx_ready || flying_q && !rx_valid;
    queued_q    <= queued_q + send - (tx_valid && tx_ready);
    held_q      <= held_q + rx_valid - take;
    returning_q <= returning_q + credit - credited;
    credits_q   <= credits_q + credited - (tx_valid && tx_ready);
    if (!rst_ni) {flying_q, queued_q, held_q, returning_q, credits_q} <= ReceiveBeats;
  end

  always_comb begin
    if (!started_q) begin
      assume (!rst_ni);
    end else begin
      credits_are_conserved :
      assert (5'(credits_q) + flying_q + held_q + credit + returning_q == ReceiveBeats);
      sends_whenever_it_has_credit : assert (tx_valid == (queued_q != '0 && credits_q != '0));
      hands_over_what_arrived : assert (arrived == (held_q != '0));
      oldest_first : assert (!arrived || data == queue_q[count-1]);
    end
  end
endmodule

// Loads of one or two beats from DRAM and two links, and fetches, with a DRAM that answers as it
// likes. The chip gets each load's beats from its own source and in order, as soon as they are there.
module link_reads_proof (
    input logic       clk_i,
    input logic       rst_ni,
    input logic       arvalid_i,
    input logic       arid_i,
    input logic       link_i,
    input logic       port_i,
    input logic       long_i,
    input logic       rready_i,
    input logic       dram_arready_i,
    input logic       dram_rvalid_i,
    input logic       dram_rid_i,
    input logic       dram_rdata_i,
    input logic       dram_error_i,
    input logic [3:0] arrived_i,
    input logic [3:0] data_i
);
  localparam int Beats = 4;  // in flight

  logic arvalid, arready, rvalid, rid, rdata, rlast, dram_arvalid, dram_rvalid, waiting;
  logic [1:0] rresp;
  logic [3:0] take;
  logic asks, answers, takes, from_link, port, last;
  logic [1:0] answer;

  // The beats that are due, and what DRAM has answered of them. The newest are lowest.
  logic [Beats*3-1:0] due_q;
  logic [Beats*2-1:0] answers_q;
  logic [2:0] due_count_q, bursts_q, unanswered_q, answered_q;

  assign arvalid = arvalid_i && (arid_i || bursts_q < 2);
  assign dram_rvalid = dram_rvalid_i && (dram_rid_i || unanswered_q != '0);
  assign asks = arvalid && arready && !arid_i;
  assign answers = dram_rvalid && rready_i && !dram_rid_i;
  assign takes = rvalid && rready_i && !rid;
  assign {from_link, port, last} = due_q[(due_count_q-1)*3+:3];
  assign answer = answered_q != '0 ? answers_q[(answered_q-1)*2+:2] : {dram_error_i, dram_rdata_i};

  link_reads #(.Width(1), .MaxBursts(2), .MaxBeats(Beats)) u_reads (
      .clk_i, .rst_ni,
      .arvalid_i(arvalid), .arready_o(arready), .arid_i, .route_i({link_i, port_i, port_i}),
      .arlen_i(4'(long_i)),
      .rvalid_o(rvalid), .rready_i, .rid_o(rid), .rdata_o(rdata), .rresp_o(rresp), .rlast_o(rlast),
      .dram_arvalid_o(dram_arvalid), .dram_arready_i, .dram_rvalid_i(dram_rvalid), .dram_rid_i,
      .dram_rdata_i, .dram_rresp_i({dram_error_i, 1'b0}), .dram_rlast_i(1'b1),
      .arrived_i, .take_o(take), .data_i, .waiting_o(waiting)
  );

  logic started_q = 1'b0;
  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    if (asks && long_i) due_q <= {due_q, link_i, port_i, 1'b0, link_i, port_i, 1'b1};
    else if (asks) due_q <= {due_q, link_i, port_i, 1'b1};
    if (answers) answers_q <= {answers_q, dram_error_i, dram_rdata_i};
    due_count_q  <= due_count_q + (asks ? 1 + long_i : 0) - takes;
    bursts_q     <= bursts_q + asks - (takes && last);
    unanswered_q <= unanswered_q + (asks && !link_i ? 1 + long_i : 0) - answers;
    answered_q   <= answered_q + answers - (takes && !from_link);
    if (!rst_ni) {due_count_q, bursts_q, unanswered_q, answered_q} <= '0;
  end

  logic fetch, there;
  assign fetch = dram_rvalid && dram_rid_i;
  assign there = due_count_q != '0 && (from_link ? arrived_i[{port, port}] : answered_q != '0 || dram_rvalid);

  always_comb begin
    if (!started_q) begin
      assume (!rst_ni);
    end else begin
      dram_gets_its_own_addresses : assert (dram_arvalid == (arvalid && (arid_i || !link_i)));
      only_dram_refuses_an_address : assert (arready == (arid_i || !link_i ? dram_arready_i : 1'b1));
      offers_what_is_there : assert (rvalid == (fetch || there));
      tells_of_waiting : assert (waiting == (due_count_q != '0 && from_link && !there));
      takes_from_its_port : assert (take == (takes && from_link ? 1 << {port, port} : 0));
      if (fetch) begin
        fetch_gets_past : assert (rid && rlast && {rresp[1], rdata} == {dram_error_i, dram_rdata_i});
      end else if (rvalid) begin
        loads_keep_their_order :
        assert (!rid && rlast == last
                && {rresp[1], rdata} == (from_link ? {1'b0, data_i[{port, port}]} : answer));
      end
    end
  end
endmodule

// Stores to DRAM and two links, with a DRAM that takes addresses and data in any order. Each burst's
// beats go where its address says, and the responses come in order.
module link_writes_proof (
    input logic       clk_i,
    input logic       rst_ni,
    input logic       awvalid_i,
    input logic       link_i,
    input logic       port_i,
    input logic       wvalid_i,
    input logic       wlast_i,
    input logic       dram_awready_i,
    input logic       dram_wready_i,
    input logic       dram_bvalid_i,
    input logic       dram_error_i,
    input logic [3:0] room_i
);
  localparam int Bursts = 3;  // that wait for a response

  logic awvalid, awready, wready, bvalid, dram_awvalid, dram_wvalid, dram_bvalid, dram_bready;
  logic request, asks, writes, waiting;
  logic [1:0] bresp;
  logic [3:0] send;

  logic [Bursts-1:0] links_q, ports_q;  // of the bursts, the newest lowest. A port is its address too
  logic [2:0] unanswered_q, unwritten_q;  // bursts
  logic [2:0] addresses_q, data_q;  // of unanswered bursts, that DRAM has
  logic [Bursts-1:0] dram_ports_q;
  logic [2:0] unaddressed_q;
  logic link, port, oldest_is_link, held_q;

  assign awvalid = awvalid_i && unanswered_q < Bursts;
  assign dram_bvalid = dram_bvalid_i && addresses_q != '0 && data_q != '0;
  assign asks = awvalid && awready;
  assign writes = wvalid_i && wready;
  assign link = links_q[unwritten_q-1];
  assign port = ports_q[unwritten_q-1];
  assign oldest_is_link = links_q[unanswered_q-1];

  link_writes #(.RequestBits(1), .MaxAddresses(2), .MaxBursts(4)) u_writes (
      .clk_i, .rst_ni,
      .awvalid_i(awvalid), .awready_o(awready), .route_i({link_i, port_i, port_i}),
      .request_i(port_i),
      .wvalid_i, .wready_o(wready), .wlast_i, .bvalid_o(bvalid), .bresp_o(bresp),
      .dram_awvalid_o(dram_awvalid), .dram_awready_i, .dram_request_o(request),
      .dram_wvalid_o(dram_wvalid), .dram_wready_i,
      .dram_bvalid_i(dram_bvalid), .dram_bready_o(dram_bready), .dram_bresp_i({dram_error_i, 1'b0}),
      .room_i, .send_o(send), .waiting_o(waiting)
  );

  logic started_q = 1'b0;
  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    held_q <= rst_ni && dram_awvalid && !dram_awready_i;
    if (asks) {links_q, ports_q} <= {links_q[Bursts-2:0], link_i, ports_q[Bursts-2:0], port_i};
    if (asks && !link_i) dram_ports_q <= {dram_ports_q, port_i};
    unanswered_q  <= unanswered_q + asks - bvalid;
    unwritten_q   <= unwritten_q + asks - (writes && wlast_i);
    unaddressed_q <= unaddressed_q + (asks && !link_i) - (dram_awvalid && dram_awready_i);
    addresses_q   <= addresses_q + (dram_awvalid && dram_awready_i) - (dram_bvalid && dram_bready);
    data_q <= data_q + (dram_wvalid && dram_wready_i && wlast_i) - (dram_bvalid && dram_bready);
    if (!rst_ni) {unanswered_q, unwritten_q, unaddressed_q, addresses_q, data_q} <= '0;
  end

  always_comb begin
    if (!started_q) begin
      assume (!rst_ni);
    end else begin
      address_holds : assert (!held_q || dram_awvalid);
      dram_gets_its_own_addresses :
      assert (!dram_awvalid || unaddressed_q != '0 && request == dram_ports_q[unaddressed_q-1]);
      beat_has_an_address : assert (!writes || unwritten_q != '0);
      beats_follow_their_address :
      assert ({dram_wvalid && dram_wready_i, send} == (!writes ? 0 : link ? 1 << {port, port} : 16));
      tells_of_waiting : assert (!waiting || wvalid_i && !wready && unwritten_q != '0 && link);
      sends_only_with_room : assert ((send & ~room_i) == '0);
      responses_keep_their_order :
      assert ((dram_bvalid && dram_bready) == (bvalid && !oldest_is_link)
              && (!bvalid || unanswered_q > unwritten_q
                             && bresp[1] == (!oldest_is_link && dram_error_i)));
      link_answers_at_once : assert (bvalid || unanswered_q == unwritten_q || !oldest_is_link);
    end
  end
endmodule
