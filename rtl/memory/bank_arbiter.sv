// Gives each port all the banks that it wants, or none. Port 0 has the highest priority, so a later
// port can wait as long as earlier ones keep one of its banks busy.
//
// Latency: none. All pairs of ports are compared at once, so that only a single gate for each port
// is in series.
// Handshake: a grant is for this cycle alone. A port that is refused must ask again.
module bank_arbiter #(
    parameter int Ports = 2,
    parameter int Banks = 2
) (
    input  logic [Ports*Banks-1:0] want_i,  // a bit for each port and bank
    output logic [      Ports-1:0] grant_o  // also high for a port that wants nothing
);
  for (genvar p = 0; p < Ports; p++) begin : g_port
    logic [Banks-1:0] want;
    logic grant;

    assign want = want_i[p*Banks+:Banks];

    // Entry q says whether one of the first q ports has got a bank that this one wants.
    for (genvar q = 0; q <= p; q++) begin : g_rival
      logic beaten;

      if (q == 0) begin : g_none
        assign beaten = 1'b0;
      end else begin : g_some
        logic clash;

        assign clash  = (g_port[q-1].want & want) != '0;
        assign beaten = g_rival[q-1].beaten || g_port[q-1].grant && clash;
      end
    end

    assign grant = !g_rival[p].beaten;
    assign grant_o[p] = grant;
  end
endmodule
