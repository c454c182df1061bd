// One processing element. An activation and its control bits pass from left to right in one cycle.
// One cycle later, its product has been added to the sum that passes from top to bottom.
//
// Nothing outside counts that latency: a stage may be added on the way to sum_o, if valid_o gets
// one too.
module pe (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    input  logic                          enable_i,
    input  logic [   pe_pkg::ActBits-1:0] act_i,
    output logic [   pe_pkg::ActBits-1:0] act_o,
    input  logic [pe_pkg::WeightBits-1:0] col_weight_i,
    input  logic [pe_pkg::WeightBits-1:0] row_weight_i,
    input  logic [                  31:0] sum_i,
    output logic [                  31:0] sum_o,
    output logic                          valid_o,       // sum_o belongs to a row of A
    output logic                          active_o       // it multiplies something useful now
);
  logic [pe_pkg::WeightBits-1:0] weight_q, shadow_q;
  logic [pe_pkg::ControlBits-1:0] control;
  logic [15:0] product;
  logic valid;

  assign control = act_i[8+:pe_pkg::ControlBits];
  assign product = pe_pkg::product(act_o[8:0], weight_q[7:0]);
  assign valid = act_o[8+pe_pkg::Valid];
  assign active_o = valid && weight_q[pe_pkg::Live];

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_o <= pe_pkg::add(sum_i, product);
      if (control[pe_pkg::Swap]) weight_q <= shadow_q;
      if (control[pe_pkg::Load]) shadow_q <= control[pe_pkg::FromRow] ? row_weight_i : col_weight_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      act_o   <= '0;
      valid_o <= 1'b0;
    end else if (enable_i) begin
      act_o   <= act_i;
      valid_o <= valid;
    end
  end
endmodule
