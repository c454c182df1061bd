// Runs one vector instruction at a time, so each sees what the last one wrote. Loads, steps and
// writes of successive groups of lanes overlap: a group costs as many cycles as the most of these.
//
//   group_walker -> sram_reader -> vector_inputs -> step_scheduler -> vector_lanes
//                -> vector_reduction -> vector_output -> sram_writer
//
// Latency: docs/units/vector.md adds it up. Handshakes: start_i only with ready_o, which is high in
// the cycle of retire_o too. An instruction retires as its last write lands.
module vector_unit #(
    parameter int Cols      = 2,
    parameter int Lanes     = 2,
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int Lines     = 2
) (
    input  logic                                 clk_i,
    input  logic                                 rst_ni,
    // Instructions
    input  logic                                 start_i,        // only with ready_o
    input  logic [     vector_pkg::BodyBits-1:0] body_i,
    output logic                                 ready_o,
    output logic                                 retire_o,
    // The SRAM: the writing port, then the reading one
    output logic [                  2*Banks-1:0] want_o,
    output logic [2*chip_pkg::LineIndexBits-1:0] line_o,
    input  logic [                          1:0] grant_i,
    output logic [        Lines*LineBytes*8-1:0] data_o,
    output logic [          Lines*LineBytes-1:0] strobe_o,
    input  logic [        Banks*LineBytes*8-1:0] bank_data_i,
    output logic [     chip_pkg::AccessBits-1:0] written_o,
    output logic [     chip_pkg::AccessBits-1:0] read_o,
    // The accumulators
    output logic [     chip_pkg::AccRowBits-1:0] acc_row_o,
    input  logic                                 acc_ready_i,
    output logic                                 acc_read_o,     // only with acc_ready_i
    input  logic [                  Cols*32-1:0] acc_data_i,     // in the cycle after acc_read_o
    output logic                                 fault_o,
    output logic [         chip_pkg::SideBits:0] saturations_o
);
  localparam int IndexBits = chip_pkg::LineIndexBits;

  systole_vector_body_t body_q;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_operand_t first_input;
  /* verilator lint_on UNUSEDSIGNAL */
  logic busy_q, started_q, started, from_acc_q;

  // Loads
  systole_layout_t layout;
  logic asking, reader_ready, loaded, pop_load;
  logic [chip_pkg::AddressBits-1:0] read_address;
  logic [chip_pkg::AccessBits-1:0] read_bytes;
  systole_load_t asked, load;
  logic [Lanes*32-1:0] load_data, values;
  logic fill, resume;
  logic [vector_pkg::BufferBits+2:0] buffer;
  logic [63:0] resumed;

  // Groups and their steps
  logic waiting, room, begins, issue, finished;
  systole_group_t group;
  logic [8*vector_pkg::BufferBits-1:0] buffers;
  systole_turn_t issued, turn;
  systole_arguments_t arguments;
  logic [Lanes*32-1:0] result, upper;
  logic has_total;
  logic [63:0] total;

  // Writes
  logic write, table_write, write_ready, landed, unused_finished;
  logic [chip_pkg::AddressBits-1:0] write_address;
  logic [chip_pkg::AccessBits-1:0] write_bytes;
  logic [Lanes*32-1:0] write_data;

  logic read_fault, write_fault, table_fault;
  logic [chip_pkg::SideBits-1:0] saturations, clamps;

  assign ready_o = !busy_q || retire_o;
  assign started = rst_ni && started_q;  // gated for fan-out
  assign first_input = body_q.inputs[63:0];

  always_ff @(posedge clk_i) begin
    if (start_i) body_q <= body_i;
    if (started) from_acc_q <= body_q.extent.inputs != '0 && first_input.space == isa_pkg::SpaceAcc;
    started_q <= rst_ni && start_i;
    busy_q    <= rst_ni && (start_i || !ready_o);
  end

  group_walker #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_groups (
      .clk_i,
      .rst_ni,
      .start_i   (started),
      .body_i    (body_q),
      .from_acc_i(from_acc_q),
      .layout_o  (layout),
      .valid_o   (asking),
      .ready_i   (reader_ready),
      .address_o (read_address),
      .bytes_o   (read_bytes),
      .load_o    (asked)
  );

  sram_reader #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (Lanes * 4),
      .TagBits  (vector_pkg::LoadBits)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .take_i   (asking && reader_ready),
      .address_i(read_address),
      .bytes_i  (read_bytes),
      .tag_i    (asked),
      .ready_o  (reader_ready),
      .valid_o  (loaded),
      .data_o   (load_data),
      .tag_o    (load),
      .pop_i    (pop_load),
      .want_o   (want_o[Banks+:Banks]),
      .line_o   (line_o[IndexBits+:IndexBits]),
      .grant_i  (grant_i[1]),
      .bank_data_i,
      .moved_o  (read_o),
      .fault_o  (read_fault)
  );

  vector_inputs #(
      .Lanes(Lanes)
  ) u_inputs (
      .clk_i,
      .rst_ni,
      .loaded_i (loaded),
      .load_i   (load),
      .data_i   (load_data),
      .pop_o    (pop_load),
      .fill_o   (fill),
      .buffer_o (buffer),
      .values_o (values),
      .resume_o (resume),
      .resumed_o(resumed),
      .valid_o  (waiting),
      .group_o  (group),
      .buffers_o(buffers),
      .pop_i    (begins)
  );

  assign acc_row_o = group.acc_row;

  step_scheduler u_steps (
      .clk_i,
      .rst_ni,
      .start_i    (started),
      .body_i     (body_q),
      .from_acc_i (from_acc_q),
      .valid_i    (waiting),
      .group_i    (group),
      .buffers_i  (buffers),
      .room_i     (room),
      .begin_o    (begins),
      .acc_ready_i,
      .acc_read_o,
      .issue_o    (issue),
      .turn_o     (issued),
      .arguments_o(arguments)
  );

  vector_lanes #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_lanes (
      .clk_i,
      .rst_ni,
      .from_acc_i   (from_acc_q),
      .layout_i     (layout),
      .fill_i       (fill),
      .buffer_i     (buffer),
      .values_i     (values),
      .acc_read_i   (acc_read_o),
      .acc_col_i    (group.acc_col),
      .acc_data_i,
      .issue_i      (issue),
      .turn_i       (issued),
      .arguments_i  (arguments),
      .table_write_i(table_write),
      .table_entry_i(write_address[11:0]),
      .table_value_i(write_data[15:0]),
      .valid_o      (finished),
      .turn_o       (turn),
      .result_o     (result),
      .upper_o      (upper),
      .saturations_o(saturations)
  );

  vector_reduction #(
      .Lanes(Lanes)
  ) u_reduction (
      .clk_i,
      .rst_ni,
      .extent_i (body_q.extent),
      .resume_i (resume),
      .resumed_i(resumed),
      .valid_i  (finished && turn.reduces),
      .turn_i   (turn),
      .values_i (result),
      .upper_i  (upper),
      .valid_o  (has_total),
      .words_o  (total)
  );

  vector_output #(
      .Lanes(Lanes)
  ) u_output (
      .clk_i,
      .rst_ni,
      .start_i      (started),
      .body_i       (body_q),
      .room_o       (room),
      .begin_i      (begins),
      .group_i      (group),
      .emit_i       (finished && turn.emits),
      .result_i     (result),
      .total_i      (has_total),
      .words_i      (total),
      .write_ready_i(write_ready),
      .landed_i     (landed),
      .write_o      (write),
      .table_write_o(table_write),
      .address_o    (write_address),
      .bytes_o      (write_bytes),
      .data_o       (write_data),
      .retire_o,
      .fault_o      (table_fault),
      .clamps_o     (clamps)
  );

  sram_writer #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (Lanes * 4),
      .Lines    (Lines)
  ) u_writer (
      .clk_i,
      .rst_ni,
      .take_i    (write),
      .address_i (write_address),
      .bytes_i   (write_bytes),
      .data_i    (write_data),
      .skip_i    (7'd0),
      .last_i    (1'b0),
      .ready_o   (write_ready),
      .idle_o    (landed),
      .finished_o(unused_finished),
      .want_o    (want_o[0+:Banks]),
      .line_o    (line_o[0+:IndexBits]),
      .grant_i   (grant_i[0]),
      .data_o,
      .strobe_o,
      .moved_o   (written_o),
      .fault_o   (write_fault)
  );

  assign fault_o = read_fault || write_fault || table_fault;
  assign saturations_o = {1'b0, saturations} + {1'b0, clamps};

`ifndef SYNTHESIS
  // Every stage reads body_q, and the next instruction may read what this one writes.
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_with_an_empty_pipeline
      assert (!asking && !loaded && !waiting && !issue && !finished && !write && landed);
    end
  end
`endif
endmodule
