// Cuts a vector instruction's extent into groups of lanes, row by row, and issues the SRAM loads of
// each, one a cycle. A group without loads still takes a cycle, and a read of no bytes, so that
// everything reaches the lanes in order through one port. Three stages:
//
//   cut     the next group, and the slots that it must load
//   pick    the lowest of those slots, and its operand
//   locate  the address and the bytes, and whether the instruction before may write them
//
// Latency: the first load is valid four cycles after start_i.
// Handshake: a load stays until ready_i, and all stages wait with it. One that may read what the
// instruction before writes is not valid until behind_i falls.
module group_walker #(
    parameter int Cols  = 2,
    parameter int Lanes = 2
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_vector_body_t             body_i,     // from start_i on
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                             behind_i,   // an older one is unretired
    input  systole_writes_t                  older_i,    // with behind_i
    output systole_layout_t                  layout_o,   // after start_i
    output logic                             valid_o,
    input  logic                             ready_i,
    output logic [chip_pkg::AddressBits-1:0] address_o,
    output logic [ chip_pkg::AccessBits-1:0] bytes_o,
    output systole_load_t                    load_o
);
  localparam int Inputs = isa_pkg::MaxInputs;
  localparam int Slots = vector_pkg::Slots;
  localparam int SideBits = chip_pkg::SideBits;
  localparam int AddressBits = chip_pkg::AddressBits;
  localparam int AccRowBits = chip_pkg::AccRowBits;
  localparam int Bundle = Lanes < vector_pkg::BundledRows ? Lanes : vector_pkg::BundledRows;

  // The instruction
  logic [Slots*64-1:0] operands;  // by slot
  /* verilator lint_off UNUSEDSIGNAL */
  systole_operand_t acc;
  /* verilator lint_on UNUSEDSIGNAL */
  logic resumes, causal, from_acc_q;
  logic [Inputs-1:0] in_sram_q, along_row_q, along_col_q, gapless_q;
  logic [Inputs-1:0] bundled;  // one value a row, each next to the last
  logic out_scattered_q;
  logic narrow;  // a group is one element

  // The cut stage
  logic cutting_q;
  logic [Inputs-1:0] kept_q;  // every group sees it alike, and it has been loaded
  logic [1:0] place_q;  // of the row in its bundle, which starts with the first live row
  logic [15:0] rows_left_q, cols_left_q, col_q;
  logic [SideBits-1:0] tile_left_q;  // columns up to the end of an accumulator row
  logic [AccRowBits-1:0] first_acc_row_q, acc_row_q;
  logic [17:0] length_q;  // signed: the row's elements that the mask leaves
  logic cuts;

  // The pick stage
  logic picking_q;
  logic [Slots-1:0] needed_q, lowest;
  logic [15:0] group_col_q;
  logic [2:0] bundle_rows_q;
  logic [16:0] unmasked_left_q;  // in the row, from the group's first column on
  systole_group_t group_q;
  logic last, picks, next_row;
  wire [AddressBits-1:0] row_addresses[Slots];
  logic [AddressBits-1:0] out_row;

  // The locate stage
  logic locating_q;
  logic [AddressBits-1:0] row_address_q;
  logic [15:0] load_col_q;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_operand_t operand_q;
  /* verilator lint_on UNUSEDSIGNAL */
  logic dense_q;  // the load is of an element for each unmasked lane
  logic [2:0] elements_q;  // or else of so many
  logic [Slots-1:0] slot_q;
  logic last_q;
  systole_group_t load_group_q;

  logic located_q, collides, held, moving;

  assign held = behind_i && collides;
  assign valid_o = located_q && !held;
  assign moving = !located_q || ready_i && !held;
  assign picks = moving && picking_q;
  assign cuts = moving && cutting_q && (!picking_q || last);

  assign operands = {body_i.high, body_i.low, body_i.inputs};
  assign acc = operands[63:0];
  assign resumes = body_i.extent.resume && body_i.extent.reduction != isa_pkg::ReductionNone;
  assign causal = body_i.extent.masked && body_i.extent.mask_step;
  assign bundled = gapless_q & ~along_row_q;
  assign narrow = out_scattered_q || (in_sram_q & along_row_q & ~gapless_q) != '0;

  for (genvar s = 0; s < Inputs; s++) begin : g_input
    logic in_sram, along_row, along_col, gapless;

    operand_pattern u_pattern (
        .operand_i  (operands[s*64+:64]),
        .in_sram_o  (in_sram),
        .along_row_o(along_row),
        .along_col_o(along_col),
        .gapless_o  (gapless)
    );

    always_ff @(posedge clk_i) begin
      if (start_i) begin
        in_sram_q[s]   <= in_sram && 4'(s) < body_i.extent.inputs;
        along_row_q[s] <= along_row;
        along_col_q[s] <= along_col;
        gapless_q[s]   <= gapless;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      from_acc_q <= body_i.extent.inputs != '0 && acc.space == isa_pkg::SpaceAcc;
      out_scattered_q <= body_i.extent.store && (body_i.out.space != isa_pkg::SpaceSram
          || body_i.out.col_stride != 8'd1 << vector_pkg::size_of(body_i.out.type_));
    end
  end

  assign layout_o.from_acc = from_acc_q;
  assign layout_o.along_row = along_row_q;
  assign layout_o.bundled = bundled;

  // A length beyond 17 bits masks the same elements as the nearest one within them.
  function automatic logic [17:0] first_length(input logic masked, input logic [31:0] length);
    if (!masked) first_length = 18'h0ffff;
    else if (length[31:16] == '0 || &length[31:16]) first_length = length[17:0];
    else first_length = length[31] ? 18'h30000 : 18'h0ffff;
  endfunction

  always_ff @(posedge clk_i) begin : cut
    logic [SideBits-1:0] span;
    logic [AccRowBits-1:0] acc_row;
    logic [Inputs-1:0] loads;
    logic live, starts_row, ends_row;
    {span, acc_row, loads, live, starts_row, ends_row} = '0;
    if (start_i) begin
      acc_row = chip_pkg::advance_acc('0, 41'(acc.address));
      cutting_q       <= 1'b1;
      kept_q          <= '0;
      place_q         <= '0;
      rows_left_q     <= body_i.extent.rows;
      cols_left_q     <= body_i.extent.cols;
      col_q           <= '0;
      tile_left_q     <= SideBits'(Cols);
      first_acc_row_q <= acc_row;
      acc_row_q       <= acc_row;
      length_q        <= first_length(body_i.extent.masked, body_i.extent.mask_length);
    end else if (cuts) begin
      span = from_acc_q && tile_left_q < SideBits'(Lanes) ? tile_left_q : SideBits'(Lanes);
      if (narrow) span = 1;
      live = !length_q[17] && length_q[16:0] > 17'(col_q);
      starts_row = col_q == '0;
      ends_row = cols_left_q <= 16'(span);
      loads = (along_row_q | ~along_col_q) & ~kept_q;
      if (starts_row) loads |= place_q == '0 ? along_col_q : along_col_q & ~bundled;

      needed_q <= {{2{resumes && starts_row}}, live ? loads & in_sram_q : Inputs'(0)};
      group_col_q <= col_q;
      bundle_rows_q <= rows_left_q < 16'(Bundle) ? 3'(rows_left_q) : 3'(Bundle);
      unmasked_left_q <= length_q[16:0] - 17'(col_q);
      group_q.width <= ends_row ? SideBits'(cols_left_q) : span;
      group_q.unmasked <= '0;  // the pick stage works it out
      group_q.live <= live;
      group_q.starts_row <= starts_row;
      group_q.ends_row <= ends_row;
      group_q.ends_extent <= ends_row && rows_left_q == 1;
      group_q.bundled <= place_q;
      group_q.acc_row <= acc_row_q;
      group_q.acc_col <= 8'(SideBits'(Cols) - tile_left_q);

      // An input that every group sees alike is loaded once: a scalar, or a repeated row that is
      // one group with the same mask each time.
      if (live) kept_q <= ~along_col_q & (starts_row && ends_row && !causal ? '1 : ~along_row_q);

      if (ends_row) begin
        acc_row = chip_pkg::advance_acc(first_acc_row_q, 41'd1);
        cutting_q       <= rows_left_q != 1;
        rows_left_q     <= rows_left_q - 1'b1;
        cols_left_q     <= body_i.extent.cols;
        col_q           <= '0;
        tile_left_q     <= SideBits'(Cols);
        first_acc_row_q <= acc_row;
        acc_row_q       <= acc_row;
        length_q        <= length_q + 18'(causal);
        if (!length_q[17] && length_q != '0) begin
          place_q <= place_q == 2'(Bundle - 1) ? '0 : place_q + 1'b1;
        end
      end else begin
        cols_left_q <= cols_left_q - 16'(span);
        col_q       <= col_q + 16'(span);
        tile_left_q <= tile_left_q == span ? SideBits'(Cols) : tile_left_q - span;
        if (tile_left_q == span) acc_row_q <= chip_pkg::advance_acc(acc_row_q, 41'(acc.row_stride));
      end
    end else if (picks) begin
      needed_q <= needed_q & ~lowest;
    end
    if (!rst_ni) cutting_q <= 1'b0;
  end

  assign lowest = needed_q & -needed_q;
  assign last = needed_q == lowest;

  // The walkers stay on the last row, where the fence finds them.
  assign next_row = picks && last && group_q.ends_row && !group_q.ends_extent;

  for (genvar s = 0; s < Slots; s++) begin : g_slot
    row_walker u_rows (
        .clk_i,
        .operand_i(operands[s*64+:64]),
        .start_i,
        .next_i   (next_row),
        .address_o(row_addresses[s])
    );
  end

  row_walker u_out_rows (
      .clk_i,
      .operand_i(body_i.out),
      .start_i,
      .next_i   (next_row),
      .address_o(out_row)
  );

  // `lowest` has one bit at most. A half of a reduction is one int32, whatever its operand says.
  always_ff @(posedge clk_i) begin : pick
    logic [63:0] operand;
    logic [AddressBits-1:0] address;
    logic [31:0] s;
    operand = '0;
    address = '0;
    s = 0;
    if (picks) begin
      for (s = 0; s < Slots; s++) begin
        if (lowest[s]) address |= row_addresses[s];
        if (lowest[s] && s < Inputs) operand |= operands[s*64+:64];
      end
      operand_q <= operand;
      if (lowest[vector_pkg::LowSlot+:2] != '0) operand_q.type_ <= isa_pkg::TypeS32;
      row_address_q    <= address;
      load_col_q       <= group_col_q;
      dense_q          <= (Inputs'(lowest) & along_row_q) != '0;
      elements_q       <= (Inputs'(lowest) & bundled) != '0 ? bundle_rows_q : 3'(needed_q != '0);
      slot_q           <= lowest;
      last_q           <= last;
      load_group_q     <= group_q;
      if (group_q.live) begin
        load_group_q.unmasked <= unmasked_left_q < 17'(group_q.width) ? SideBits'(unmasked_left_q)
                                                                      : group_q.width;
      end
    end
  end

  always_ff @(posedge clk_i) begin : locate
    if (moving && locating_q) begin
      address_o <=
          chip_pkg::advance(row_address_q, 41'(load_col_q) * {33'd0, operand_q.col_stride});
      bytes_o <= (dense_q ? {2'd0, load_group_q.unmasked} : 11'(elements_q))
              << vector_pkg::size_of(operand_q.type_);
      load_o.slot <= slot_q;
      load_o.type_ <= operand_q.type_;
      load_o.last <= last_q;
      load_o.group <= load_group_q;
    end
  end

  write_fence u_fence (
      .clk_i,
      .start_i,
      .narrow_i   (narrow),
      .last_out_i (out_row),
      .last_low_i (row_addresses[vector_pkg::LowSlot]),
      .last_high_i(row_addresses[vector_pkg::HighSlot]),
      .older_i,
      .check_i    (moving && locating_q),
      .address_i  (row_address_q),
      .elements_i (dense_q ? body_i.extent.cols : 16'(elements_q)),
      .type_i     (operand_q.type_),
      .collides_o (collides)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {picking_q, locating_q, located_q} <= '0;
    end else if (moving) begin
      picking_q  <= cutting_q || picking_q && !last;
      locating_q <= picking_q;
      located_q  <= locating_q;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_after_the_last_load
      assert (!cutting_q && !picking_q && !locating_q && !located_q);
    end
  end
`endif
endmodule
