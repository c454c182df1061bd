// The ports of the tops that Systole generates, so that their benches can be compiled alone.
module ports (
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic [127:0] inputs_i,
    output logic [127:0] outputs_o,
    input  logic [511:0] noise_i  [32],
    output logic [  2:0] differs_o
);
endmodule
