// The bank arbiter, for every pattern of requests.
module arbiter_proof #(
    parameter int Ports = 6,
    parameter int Banks = 16
) (
    input logic [Ports*Banks-1:0] want_i
);
  logic [Ports-1:0] grant;

  bank_arbiter #(
      .Ports(Ports),
      .Banks(Banks)
  ) u_arbiter (
      .want_i (want_i),
      .grant_o(grant)
  );

  logic shared;
  logic [Ports-1:0] beaten;  // by a granted port of higher priority

  always_comb begin
    shared = 1'b0;
    beaten = '0;
    for (int p = 0; p < Ports; p++) begin
      for (int q = 0; q < p; q++) begin
        if (grant[q] && (want_i[p*Banks+:Banks] & want_i[q*Banks+:Banks]) != '0) begin
          beaten[p] = 1'b1;
          shared |= grant[p];
        end
      end
    end

    no_bank_has_two_ports : assert (!shared);
    only_a_higher_port_makes_one_wait : assert (&(grant | beaten));
  end
endmodule
