// Names the one state that a cycle is counted under: the nearest reason that no row enters.
//
// Latency: none. Handshakes: none.
module cycle_state (
    input  logic                          row_i,
    input  logic                          starved_i,
    input  logic                          feeding_i,         // a matmul has rows yet to enter
    input  logic                          draining_i,
    input  logic                          waits_for_load_i,  // the next matmul does
    input  logic [                   1:0] load_traffic_i,
    input  logic [isa_pkg::UnitCount-1:0] executing_i,
    output logic [                   2:0] state_o
);
  logic loading;
  logic [2:0] fetch;

  assign loading = executing_i[isa_pkg::UnitLoad];
  assign fetch = load_traffic_i == isa_pkg::TrafficActivations ? isa_pkg::StateInputFetch
                                                               : isa_pkg::StateWeightFetch;

  assign state_o = row_i ? isa_pkg::StateCompute
                 : starved_i ? isa_pkg::StateBankConflict
                 : draining_i ? isa_pkg::StateDrain
                 : feeding_i ? isa_pkg::StateWeightShift
                 : waits_for_load_i && loading ? fetch
                 : executing_i[isa_pkg::UnitVector] ? isa_pkg::StateVector
                 : executing_i[isa_pkg::UnitMatmul] ? isa_pkg::StateDrain
                 : loading ? fetch
                 : executing_i[isa_pkg::UnitStore] ? isa_pkg::StateDrain
                 : isa_pkg::StateIdle;
endmodule
