// The PE's multiplier against integer arithmetic, for all int8 and uint8 activations and weights.
module product_proof (
    input logic [pe_pkg::ControlBits-1:0] control_i,
    input logic [                    7:0] byte_i,
    input logic [                    7:0] weight_i
);
  logic [pe_pkg::ActBits-1:0] act;
  logic signed [31:0] activation, weight, product;

  assign act = pe_pkg::enter(control_i, byte_i);
  assign product = $signed(pe_pkg::product(act[8:0], weight_i));

  assign activation = byte_i - (byte_i >= 128 && !control_i[pe_pkg::Unsigned] ? 256 : 0);
  assign weight = weight_i - (weight_i >= 128 ? 256 : 0);

  always_comb begin
    exact : assert (product == activation * weight);
  end
endmodule
