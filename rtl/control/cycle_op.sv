// Names the op that a cycle is charged to if no row enters the array. Work comes before age, or a
// load that runs far ahead would take the cycles of other ops.
//
// Latency: none. Handshakes: none.
module cycle_op (
    // Whether these units are executing
    input  logic                                                in_matmul_i,
    input  logic                                                in_vector_i,
    // Each unit's oldest unretired instruction, unless it has none
    input  logic [                      isa_pkg::UnitCount-1:0] empty_i,
    input  logic [                   isa_pkg::UnitCount*32-1:0] indices_i,
    input  logic [isa_pkg::UnitCount*isa_pkg::HeaderOpBits-1:0] ops_i,
    // The latest that the decoder took
    input  logic [                   isa_pkg::HeaderOpBits-1:0] header_op_i,
    output logic [                   isa_pkg::HeaderOpBits-1:0] op_o
);
  localparam int Units = isa_pkg::UnitCount;
  localparam int OpBits = isa_pkg::HeaderOpBits;

  // Each pair of units is compared once, and all pairs side by side.
  function automatic logic [OpBits-1:0] oldest_op(input logic [Units-1:0] empty,
                                            input logic [Units*32-1:0] indices,
                                            input logic [Units*OpBits-1:0] ops);
    logic [Units-1:0] oldest;
    logic earlier;
    oldest = ~empty;
    for (int u = 0; u < Units; u++) begin
      for (int v = u + 1; v < Units; v++) begin
        earlier = indices[u*32+:32] < indices[v*32+:32];
        oldest[u] = oldest[u] && (empty[v] || earlier);
        oldest[v] = oldest[v] && (empty[u] || !earlier);
      end
    end
    oldest_op = '0;
    for (int u = 0; u < Units; u++) begin
      oldest_op = oldest_op | (oldest[u] ? ops[u*OpBits+:OpBits] : '0);
    end
  endfunction

  assign op_o = in_matmul_i ? ops_i[isa_pkg::UnitMatmul*OpBits+:OpBits]
              : in_vector_i ? ops_i[isa_pkg::UnitVector*OpBits+:OpBits]
              : &empty_i ? header_op_i : oldest_op(empty_i, indices_i, ops_i);
endmodule
