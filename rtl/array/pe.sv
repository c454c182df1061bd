// One processing element: it multiplies the activations that pass from left to right by its weight,
// and adds the products to the sums that pass from top to bottom.
//
// Latency: act_o has an activation and its control bits after one enabled cycle, and sum_o has its
// product after two. Nothing outside counts the second: a stage may be added on the way to sum_o,
// if valid_o gets one too.
// Handshake: none. Everything moves only with enable_i.
module pe (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   enable_i,
    input  systole_act_t           act_i,
    output systole_act_t           act_o,
    input  systole_weight_t        col_weight_i,
    input  systole_weight_t        row_weight_i,
    input  logic            [31:0] sum_i,
    output logic            [31:0] sum_o,
    output logic                   valid_o,       // sum_o belongs to a row of A
    output logic                   active_o       // it multiplies something useful now
);
  systole_weight_t weight_q, shadow_q;

  assign active_o = act_o.valid && weight_q.live;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_o <= pe_pkg::add(sum_i, pe_pkg::product(act_o.value, weight_q.value));
      if (act_i.swap) weight_q <= shadow_q;
      if (act_i.load) shadow_q <= act_i.from_row ? row_weight_i : col_weight_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      act_o   <= '0;
      valid_o <= 1'b0;
    end else if (enable_i) begin
      act_o   <= act_i;
      valid_o <= act_o.valid;
    end
  end
endmodule
