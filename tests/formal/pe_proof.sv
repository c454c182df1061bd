// One PE, for every sequence of activations, weights, sums and controls. It takes the multiplier
// as right, which product_proof shows: a solver cannot manage both at once.
module pe_proof (
    input logic                           clk_i,
    input logic                           rst_ni,
    input logic                           enable_i,
    input logic [                    7:0] byte_i,
    input logic [pe_pkg::ControlBits-1:0] control_i,
    input logic [                    8:0] col_weight_i,
    input logic [                    8:0] row_weight_i,
    input logic [                   31:0] sum_i
);
  logic [pe_pkg::ActBits-1:0] act_in, act_out, act_q;
  logic [31:0] sum;
  logic valid, active;

  assign act_in = pe_pkg::enter(control_i, byte_i);

  pe u_pe (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .enable_i    (enable_i),
      .act_i       (act_in),
      .act_o       (act_out),
      .col_weight_i(col_weight_i),
      .row_weight_i(row_weight_i),
      .sum_i       (sum_i),
      .sum_o       (sum),
      .valid_o     (valid),
      .active_o    (active)
  );

  logic [8:0] weight_q, shadow_q;
  logic [31:0] sum_q;
  logic [1:0] valid_q;
  logic signed [31:0] term;

  assign term = $signed(pe_pkg::product(act_q[8:0], weight_q[7:0]));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (control_i[pe_pkg::Swap]) weight_q <= shadow_q;
      if (control_i[pe_pkg::Load]) begin
        shadow_q <= control_i[pe_pkg::FromRow] ? row_weight_i : col_weight_i;
      end
      act_q   <= act_in;
      valid_q <= {valid_q[0], control_i[pe_pkg::Valid]};
      sum_q   <= sum_i + term;
    end
    if (!rst_ni) {act_q, valid_q} <= '0;
  end

  always_comb begin
    adds_the_product : assert (sum == sum_q);
    passes_the_activation : assert (act_out == act_q);
    valid_follows_the_sum : assert (valid == valid_q[1]);
    active_when_useful : assert (active == (valid_q[0] && weight_q[pe_pkg::Live]));
  end
endmodule
