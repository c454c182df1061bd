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
  localparam int OpBits = isa_pkg::HeaderOpBits;

  logic [31:0] load_index, matmul_index, vector_index, store_index;
  logic [OpBits-1:0] load_op, matmul_op, vector_op, store_op;
  logic no_load, no_matmul, no_vector, no_store;
  logic load_is_older, matmul_is_older, vector_is_older;  // than those of the units after it

  assign {store_index, vector_index, matmul_index, load_index} = indices_i;
  assign {store_op, vector_op, matmul_op, load_op} = ops_i;
  assign {no_store, no_vector, no_matmul, no_load} = empty_i;

  // All six pairs are compared side by side.
  assign load_is_older = !no_load && (no_matmul || load_index < matmul_index)
      && (no_vector || load_index < vector_index) && (no_store || load_index < store_index);
  assign matmul_is_older = !no_matmul && (no_vector || matmul_index < vector_index)
      && (no_store || matmul_index < store_index);
  assign vector_is_older = !no_vector && (no_store || vector_index < store_index);

  assign op_o = in_matmul_i ? matmul_op
              : in_vector_i ? vector_op
              : load_is_older ? load_op
              : matmul_is_older ? matmul_op
              : vector_is_older ? vector_op
              : no_store ? header_op_i : store_op;
endmodule
