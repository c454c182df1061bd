// Runs vector instructions in order. Loads, steps and writes of successive groups of lanes overlap:
// a group costs as many cycles as the most of these.
//
//   group_walker -> sram_reader -> vector_inputs -> step_scheduler -> vector_lanes
//                -> vector_reduction -> vector_output -> sram_writer
//
// Two instructions overlap too. The walker, the scheduler and the output each go on to the next one
// by themselves. Each instruction still sees what the last one wrote, since the walker holds back a
// load that may need it.
//
// Latency: docs/units/vector.md adds it up. Handshakes: start_i only with ready_o, which depends on
// registers alone. An instruction retires as its last write lands.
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
    output logic                                 acc_wanted_o,
    input  logic                                 acc_ready_i,
    output logic                                 acc_read_o,     // only with acc_ready_i
    input  logic [                  Cols*32-1:0] acc_data_i,     // in the cycle after acc_read_o
    output logic                                 fault_o,
    output logic [         chip_pkg::SideBits:0] saturations_o
);
  localparam int IndexBits = chip_pkg::LineIndexBits;

  // Instructions
  systole_vector_body_t body_q;  // the latest
  systole_writes_t writes_q;  // of the oldest
  logic busy_q, paired_q;  // at least one is unretired, and two are
  logic walking_q;  // the latest has loads left
  logic started_q, started, promotes, promoted_q, promoted;

  // Loads
  systole_layout_t layout, issued_layout;
  logic asking, walked, reader_ready, loaded, pop_load;
  logic [chip_pkg::AddressBits-1:0] read_address;
  logic [chip_pkg::AccessBits-1:0] read_bytes;
  systole_load_t asked, load;
  logic [Lanes*32-1:0] load_data, values;
  logic fill, resume;
  logic [vector_pkg::BufferBits+2:0] buffer;
  logic [63:0] resumed;

  // Groups and their steps
  logic waiting, room, begins, books, issue, finished;
  systole_group_t group;
  logic [vector_pkg::BufferSetBits-1:0] buffers;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_turn_t issued, turn;
  /* verilator lint_on UNUSEDSIGNAL */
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

  assign ready_o = !walking_q && !paired_q;
  assign walked = asking && reader_ready && asked.last && asked.group.ends_extent;
  assign promotes = paired_q ? retire_o : started_q;  // the latest becomes the oldest

  // Gated for fan-out.
  assign started = rst_ni && started_q;
  assign promoted = rst_ni && promoted_q;

  always_ff @(posedge clk_i) begin
    if (start_i) body_q <= body_i;
    if (promotes) begin
      writes_q.stores  <= body_q.extent.store;
      writes_q.reduces <= body_q.extent.reduction != isa_pkg::ReductionNone;
      writes_q.cols    <= body_q.extent.cols;
      writes_q.out     <= body_q.out;
      writes_q.low     <= body_q.low;
      writes_q.high    <= body_q.high;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {busy_q, paired_q, walking_q, started_q, promoted_q} <= '0;
    end else begin
      busy_q     <= start_i || paired_q || busy_q && !retire_o;
      paired_q   <= (paired_q || start_i && busy_q) && !retire_o;
      walking_q  <= start_i || walking_q && !walked;
      started_q  <= start_i;
      promoted_q <= promotes;
    end
  end

  group_walker #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_groups (
      .clk_i,
      .rst_ni,
      .start_i   (started),
      .body_i    (body_q),
      .behind_i  (paired_q),
      .older_i   (writes_q),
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
      .extent_i   (body_q.extent),
      .steps_i    (body_q.steps),
      .out_type_i (body_q.out.type_),
      .layout_i   (layout),
      .valid_i    (waiting),
      .group_i    (group),
      .buffers_i  (buffers),
      .room_i     (room),
      .begin_o    (begins),
      .books_o    (books),
      .acc_wanted_o,
      .acc_ready_i,
      .acc_read_o,
      .issue_o    (issue),
      .turn_o     (issued),
      .arguments_o(arguments),
      .layout_o   (issued_layout)
  );

  vector_lanes #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_lanes (
      .clk_i,
      .rst_ni,
      .fill_i       (fill),
      .buffer_i     (buffer),
      .values_i     (values),
      .acc_read_i   (acc_read_o),
      .acc_col_i    (group.acc_col),
      .acc_data_i,
      .issue_i      (issue),
      .turn_i       (issued),
      .arguments_i  (arguments),
      .layout_i     (issued_layout),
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
      .resume_i  (resume),
      .resumed_i (resumed),
      .valid_i   (finished && turn.reduces),
      .reducing_i(turn.reducing),
      .unmasked_i(turn.unmasked),
      .values_i  (result),
      .upper_i   (upper),
      .valid_o   (has_total),
      .words_o   (total)
  );

  vector_output #(
      .Lanes(Lanes)
  ) u_output (
      .clk_i,
      .rst_ni,
      .start_i      (promoted),
      .writes_i     (writes_q),
      .room_o       (room),
      .book_i       (books),
      .group_i      (group),
      .emit_i       (finished && turn.emits),
      .result_i     (result),
      .type_i       (turn.type_),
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
  always @(posedge clk_i) begin
    if (rst_ni && !busy_q) begin : is_empty_once_all_have_retired
      assert (!asking && !loaded && !waiting && !issue && !finished && !write && landed);
    end
    // No address tells which entries a step will look up.
    if (rst_ni && table_write && paired_q) begin : tables_are_written_alone
      assert (walking_q && !asking);
    end
  end
`endif
endmodule
