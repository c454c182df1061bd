// Reads one band of each tile of W from SRAM, a stored row a cycle and a few ahead of the array,
// and then hands the rest of the tile to the next band's port. Rows outside the matrix come as
// zeros. Of a transposed tile, the first port reads all Cols stored rows and hands nothing on.
//
// Latency: a tile's first row is valid 6 cycles after push_i, if the SRAM grants at once.
// Handshake: the flags describe the row while valid_o is high. Its weights follow a cycle after
// pop_i, as int8.
module weight_port #(
    parameter int BandRows  = 2,
    parameter int Cols      = 2,
    parameter int Lanes     = 2,
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Tiles
    input  logic                               push_i,        // only with room_o
    input  systole_weight_tile_t               tile_i,
    output logic                               room_o,
    output logic                               hand_on_o,     // only with next_room_i
    output systole_weight_tile_t               rest_o,
    input  logic                               next_room_i,
    // Rows
    output logic                               valid_o,
    input  logic                               pop_i,         // only with valid_o
    output logic [                Lanes*8-1:0] data_o,
    output logic [                  Lanes-1:0] live_o,
    output logic                               band_ends_o,
    output logic                               transposed_o,
    output logic                               serial_o,
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    input  logic [      Banks*LineBytes*8-1:0] bank_data_i,
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               fault_o
);
  localparam int SideBits = chip_pkg::SideBits;

  // What follows a row's read through the SRAM.
  typedef struct packed {
    logic [SideBits-1:0] lanes;  // that lie inside the matrix
    logic                int4;
    logic                high_nibble;
    logic                band_ends;
    logic                transposed;
    logic                serial;
  } tag_t;

  systole_weight_tile_t tile;
  tag_t asked, answered;
  logic [chip_pkg::AddressBits-1:0] address, following, address_q;
  logic [SideBits-1:0] row_q;
  logic [Lanes*8-1:0] read_data;
  logic [Lanes-1:0] live;
  logic tile_valid, reader_ready, take, ends, in_matrix;
  logic starts_q;  // row_q is 0, so the address is the tile's own

  skid_buffer #(
      .Width(tile_pkg::WeightTileBits)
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

  assign ends = row_q == SideBits'(tile.transposed ? Cols - 1 : BandRows - 1);
  assign in_matrix = row_q < tile.rows;
  assign take = tile_valid && reader_ready && (!ends || next_room_i);
  assign address = starts_q ? tile.address : address_q;
  assign following = chip_pkg::advance(address, 41'(tile.pitch));

  assign hand_on_o = take && ends && !tile.transposed;
  assign rest_o.address = following;
  assign rest_o.pitch = tile.pitch;
  assign rest_o.rows = tile.rows > SideBits'(BandRows) ? tile.rows - SideBits'(BandRows) : '0;
  assign rest_o.lanes = tile.lanes;
  assign rest_o.bytes = tile.bytes;
  assign rest_o.transposed = 1'b0;
  assign rest_o.int4 = tile.int4;
  assign rest_o.high_nibble = tile.high_nibble;
  assign rest_o.serial = tile.serial;

  assign asked.lanes = in_matrix ? tile.lanes : '0;
  assign asked.int4 = tile.int4;
  assign asked.high_nibble = tile.high_nibble;
  assign asked.band_ends = ends;
  assign asked.transposed = tile.transposed;
  assign asked.serial = tile.serial;

  always_ff @(posedge clk_i) begin
    if (take) address_q <= following;
    if (!rst_ni) begin
      row_q    <= '0;
      starts_q <= 1'b1;
    end else if (take) begin
      row_q    <= ends ? '0 : row_q + 1'b1;
      starts_q <= ends;
    end
  end

  // Deeper than its latency needs, since it loses banks to the activations.
  sram_reader #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (Lanes),
      .TagBits  (SideBits + 5),
      .Depth    (16)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .take_i   (take),
      .address_i(address),
      .bytes_i  (in_matrix ? chip_pkg::AccessBits'(tile.bytes) : '0),
      .tag_i    (asked),
      .ready_o  (reader_ready),
      .valid_o,
      .data_o   (read_data),
      .tag_o    (answered),
      .pop_i,
      .want_o,
      .line_o,
      .grant_i,
      .bank_data_i,
      .moved_o,
      .fault_o
  );

  assign band_ends_o = answered.band_ends;
  assign transposed_o = answered.transposed;
  assign serial_o = answered.serial;
  assign live = ~({Lanes{1'b1}} << answered.lanes);

  always_ff @(posedge clk_i) begin : widen
    logic [Lanes*8-1:0] weights;
    logic [31:0] lane;
    logic [3:0] nibble;
    {lane, nibble} = '0;
    if (pop_i) begin
      weights = read_data;
      if (answered.int4) begin
        for (lane = 0; lane < Lanes; lane++) begin
          nibble = !live[lane] ? '0
                 : answered.high_nibble ? read_data[lane*4+4+:4] : read_data[lane*4+:4];
          weights[lane*8+:8] = {{4{nibble[3]}}, nibble};
        end
      end
      live_o <= live;
      data_o <= weights;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && push_i) begin : tile_fits_the_lanes
      assert (32'(tile_i.lanes) <= Lanes && tile_i.bytes <= tile_i.lanes);
    end
  end
`endif
endmodule
