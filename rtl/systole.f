// The chip's sources, packages first. Paths are relative to this file.
isa_pkg.sv
common/chip_pkg.sv
array/pe_pkg.sv
os/os_pkg.sv
array/tile_pkg.sv
dma/dma_pkg.sv
vector/lane_pkg.sv
vector/vector_pkg.sv
control/control_pkg.sv
link/link_pkg.sv

common/clock_gate.sv
common/fifo.sv
common/skid_buffer.sv

memory/ram_model.sv
memory/ram_macro.sv
memory/sram_macro.sv
memory/bank_arbiter.sv
memory/sram.sv
memory/sram_port.sv
memory/sram_reader.sv
memory/sram_writer.sv
memory/acc_macro.sv
memory/accumulators.sv

dma/burst_walker.sv
dma/beat_walker.sv
dma/read_channel.sv
dma/load_dma.sv
dma/store_dma.sv

array/pe.sv
array/grid_cells.sv
array/grid_flat.sv
array/skew.sv
array/systolic_array.sv
array/tile_walker.sv
array/act_port.sv
array/weight_port.sv
array/wavefront.sv
os/os_pe.sv
os/os_grid_cells.sv
os/os_grid_flat.sv
os/os_transposer.sv
os/os_array.sv
os/os_wavefront.sv
array/matmul_unit.sv

vector/row_walker.sv
vector/operand_pattern.sv
vector/write_fence.sv
vector/group_walker.sv
vector/vector_inputs.sv
vector/step_scheduler.sv
vector/vector_arguments.sv
vector/lane.sv
vector/vector_lanes.sv
vector/vector_reduction.sv
vector/vector_output.sv
vector/vector_unit.sv

control/parameter_check.sv
control/registers.sv
control/fetch.sv
control/legality.sv
control/decoder.sv
control/unit_queue.sv
control/cycle_op.sv
control/sequencer.sv
control/cycle_state.sv
control/counters.sv
control/control.sv

systole.sv

link/link_port.sv
link/link_reads.sv
link/link_writes.sv
link/link_unit.sv
link/linked_systole.sv
