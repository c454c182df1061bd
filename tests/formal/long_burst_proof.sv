// write_proof for one row of up to 64 bytes that nothing stalls. With so few free inputs, a solver
// can follow the longest burst to its end.
module long_burst_proof (
    input logic        clk_i,
    input logic [11:0] address_i,
    input logic [ 5:0] bytes_i     // less one
);
  logic [1:0] phase_q = '0;  // reset, the store's start, and the rest
  systole_transfer_t body;

  always_ff @(posedge clk_i) phase_q <= {phase_q[0], 1'b1};

  always_comb begin
    body = '0;
    body.dram = address_i;
    body.bytes = bytes_i + 1;
    body.rows = 1;
  end

  write_proof u_proof (
      .clk_i      (clk_i),
      .rst_ni     (phase_q[0]),
      .store_i    (phase_q == 2'b01),
      .body_i     (body),
      .grant_i    (1'b1),
      .bank_data_i(32'b0),
      .awready_i  (1'b1),
      .wready_i   (1'b1),
      .bvalid_i   (1'b1)
  );
endmodule
