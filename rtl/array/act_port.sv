// Reads each tile's rows of A from SRAM, one a cycle and a few ahead of the array.
//
// Latency: a tile's first row is valid 6 cycles after push_i, if the SRAM grants at once.
// Handshake: row_o describes the row while valid_o is high. Its data follows a cycle after pop_i.
module act_port #(
    parameter int Rows      = 2,
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Tiles
    input  logic                               push_i,       // only with room_o
    input  systole_act_tile_t                  tile_i,
    output logic                               room_o,
    // Rows
    output logic                               valid_o,
    output systole_act_row_t                   row_o,
    input  logic                               pop_i,        // only with valid_o
    output logic [                 Rows*8-1:0] data_o,
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    input  logic [      Banks*LineBytes*8-1:0] bank_data_i,
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               fault_o
);
  systole_act_tile_t tile;
  systole_act_row_t asked;
  systole_destination_t destination;
  logic [chip_pkg::AddressBits-1:0] address, address_q;
  logic [15:0] row_q, following_row;
  logic [Rows*8-1:0] read_data;
  logic tile_valid, reader_ready, take, ends;
  logic starts_q;  // row_q is 0, so the address is the tile's own

  fifo #(
      .Width(tile_pkg::ActTileBits),
      .Depth(4)
  ) u_tiles (
      .clk_i,
      .rst_ni,
      .push_i,
      .data_i (tile_i),
      .room_o,
      .pop_i  (take && ends),
      .data_o (tile),
      .valid_o(tile_valid)
  );

  assign take = tile_valid && reader_ready;
  assign following_row = row_q + 1'b1;
  assign ends = following_row == tile.m;
  assign address = starts_q ? tile.address : address_q;

  assign asked.op = tile.op;
  assign asked.macs = tile.macs;
  assign asked.a_unsigned = tile.a_unsigned;
  assign asked.serial = tile.serial;
  assign asked.tile_ends = ends;
  assign destination.acc_row = chip_pkg::advance_acc(tile.acc_row, 41'(row_q));
  assign destination.accumulate = tile.accumulate;
  assign destination.last = ends && tile.last;
  assign asked.destination = destination;

  always_ff @(posedge clk_i) begin
    if (take) address_q <= chip_pkg::advance(address, 41'(tile.pitch));
    if (!rst_ni) begin
      row_q    <= '0;
      starts_q <= 1'b1;
    end else if (take) begin
      row_q    <= ends ? '0 : following_row;
      starts_q <= ends;
    end
  end

  sram_reader #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (Rows),
      .TagBits  (tile_pkg::ActRowBits)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .take_i   (take),
      .address_i(address),
      .bytes_i  (chip_pkg::AccessBits'(tile.bytes)),
      .tag_i    (asked),
      .ready_o  (reader_ready),
      .valid_o,
      .data_o   (read_data),
      .tag_o    (row_o),
      .pop_i,
      .want_o,
      .line_o,
      .grant_i,
      .bank_data_i,
      .moved_o,
      .fault_o
  );

  always_ff @(posedge clk_i) if (pop_i) data_o <= read_data;

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && push_i) begin : tile_has_rows_that_fit
      assert (tile_i.m != '0 && 32'(tile_i.bytes) <= Rows);
    end
  end
`endif
endmodule
