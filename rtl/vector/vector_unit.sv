// Runs one vector instruction at a time, so each sees what the last one wrote. Loads, steps and
// writes of successive groups of lanes overlap: a group costs as many cycles as the most of these.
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
    output logic                                 acc_read_o,
    input  logic [                  Cols*32-1:0] acc_data_i,
    output logic                                 fault_o,
    output logic [         chip_pkg::SideBits:0] saturations_o
);
  localparam int GroupBits = vector_pkg::GroupBits;
  localparam int SideBits = chip_pkg::SideBits;
  localparam int IndexBits = chip_pkg::LineIndexBits;

  logic [vector_pkg::BodyBits-1:0] body_q;
  logic busy_q, started_q, from_acc;

  logic walking, ask, reader_ready, asked_last;
  logic [chip_pkg::AddressBits-1:0] read_address, write_address;
  logic [chip_pkg::AccessBits-1:0] read_bytes, write_bytes;
  logic [vector_pkg::LoadBits-1:0] asked_load, load;
  logic [GroupBits-1:0] asked_group, group, result_group;
  logic [chip_pkg::AccRowBits-1:0] asked_acc_row;
  logic [7:0] asked_acc_col, acc_col;

  logic loaded, load_last, needs_acc, lanes_ready, fill, begins;
  logic [Lanes*32-1:0] load_data, result, reduced, write_data;
  logic [63:0] resumed;
  logic result_valid, output_ready, take, write, write_ready, write_idle, table_write;
  logic read_fault, write_fault, table_fault, unused_finished;
  logic [SideBits-1:0] saturations, clamps;

  assign ready_o = !busy_q || retire_o;
  assign from_acc = body_q[isa_pkg::VectorInputsAt+:isa_pkg::VectorInputsBits] != '0
      && body_q[vector_pkg::InputWord*64+isa_pkg::OperandSpaceAt+:2] == isa_pkg::SpaceAcc;

  always_ff @(posedge clk_i) begin
    if (start_i) body_q <= body_i;
    started_q <= rst_ni && start_i;
    busy_q    <= rst_ni && (start_i || !ready_o);
  end

  group_walker #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_groups (
      .clk_i     (clk_i),
      .rst_ni    (rst_ni),
      .start_i   (started_q),
      .body_i    (body_q),
      .from_acc_i(from_acc),
      .valid_o   (walking),
      .next_i    (ask),
      .address_o (read_address),
      .bytes_o   (read_bytes),
      .load_o    (asked_load),
      .last_o    (asked_last),
      .group_o   (asked_group),
      .acc_row_o (asked_acc_row),
      .acc_col_o (asked_acc_col)
  );

  assign ask = walking && reader_ready;

  sram_reader #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (Lanes * 4),
      .TagBits  (vector_pkg::LoadBits + 1 + GroupBits + chip_pkg::AccRowBits + 8)
  ) u_reader (
      .clk_i      (clk_i),
      .rst_ni     (rst_ni),
      .take_i     (ask),
      .address_i  (read_address),
      .bytes_i    (read_bytes),
      .tag_i      ({asked_load, asked_last, asked_group, asked_acc_row, asked_acc_col}),
      .ready_o    (reader_ready),
      .valid_o    (loaded),
      .data_o     (load_data),
      .tag_o      ({load, load_last, group, acc_row_o, acc_col}),
      .pop_i      (fill),
      .want_o     (want_o[Banks+:Banks]),
      .line_o     (line_o[IndexBits+:IndexBits]),
      .grant_i    (grant_i[1]),
      .bank_data_i(bank_data_i),
      .moved_o    (read_o),
      .fault_o    (read_fault)
  );

  // The accumulators are read beside a group's last load.
  assign needs_acc = from_acc && group[SideBits-1:0] != '0;
  assign begins = loaded && load_last && lanes_ready && (!needs_acc || acc_ready_i);
  assign fill = begins || loaded && !load_last;
  assign acc_read_o = begins && needs_acc;

  vector_lanes #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_lanes (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .body_i       (body_q),
      .from_acc_i   (from_acc),
      .fill_i       (fill),
      .load_i       (load),
      .data_i       (load_data),
      .ready_o      (lanes_ready),
      .begin_i      (begins),
      .group_i      (group),
      .acc_col_i    (acc_col),
      .acc_data_i   (acc_data_i),
      .table_write_i(table_write),
      .table_entry_i(write_address[11:0]),
      .table_value_i(write_data[15:0]),
      .valid_o      (result_valid),
      .take_i       (take),
      .group_o      (result_group),
      .result_o     (result),
      .reduced_o    (reduced),
      .resumed_o    (resumed),
      .saturations_o(saturations)
  );

  assign take = result_valid && output_ready;

  vector_output #(
      .Lanes(Lanes)
  ) u_output (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .body_i       (body_q),
      .ready_o      (output_ready),
      .take_i       (take),
      .group_i      (result_group),
      .result_i     (result),
      .reduced_i    (reduced),
      .resumed_i    (resumed),
      .write_ready_i(write_ready),
      .write_idle_i (write_idle),
      .write_o      (write),
      .table_write_o(table_write),
      .address_o    (write_address),
      .bytes_o      (write_bytes),
      .data_o       (write_data),
      .retire_o     (retire_o),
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
      .clk_i     (clk_i),
      .rst_ni    (rst_ni),
      .take_i    (write),
      .address_i (write_address),
      .bytes_i   (write_bytes),
      .data_i    (write_data),
      .skip_i    (7'd0),
      .ready_o   (write_ready),
      .last_i    (1'b0),
      .idle_o    (write_idle),
      .finished_o(unused_finished),
      .want_o    (want_o[0+:Banks]),
      .line_o    (line_o[0+:IndexBits]),
      .grant_i   (grant_i[0]),
      .data_o    (data_o),
      .strobe_o  (strobe_o),
      .moved_o   (written_o),
      .fault_o   (write_fault)
  );

  assign fault_o = read_fault || write_fault || table_fault;
  assign saturations_o = {1'b0, saturations} + {1'b0, clamps};

`ifndef SYNTHESIS
  // Every stage reads body_q, and the next instruction may read what this one writes.
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_with_an_empty_pipeline
      assert (!walking && !loaded && !result_valid && !write && !table_write && write_ready);
    end
  end
`endif
endmodule
