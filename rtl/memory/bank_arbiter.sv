// Gives each port all the banks that it wants, or none. Port 0 has the highest priority, so a later
// port can wait as long as earlier ones keep one of its banks busy.
//
// Combinational. All pairs of ports are compared at once, so that only a single gate for each port
// is in series.
module bank_arbiter #(
    parameter int Ports = 2,
    parameter int Banks = 2
) (
    input  logic [Ports*Banks-1:0] want_i,  // a bit for each port and bank
    output logic [      Ports-1:0] grant_o  // also high for a port that wants nothing
);
  function automatic logic [Ports-1:0] grants(input logic [Ports*Banks-1:0] want);
    logic beaten;
    int p, q;
    grants = '0;
    for (p = 0; p < Ports; p++) begin
      beaten = 1'b0;
      for (q = 0; q < p; q++) begin
        beaten = beaten | (grants[q] && (want[p*Banks+:Banks] & want[q*Banks+:Banks]) != '0);
      end
      grants[p] = !beaten;
    end
  endfunction

  assign grant_o = grants(want_i);
endmodule
