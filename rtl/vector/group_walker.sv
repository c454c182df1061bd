// Cuts a vector instruction's extent into groups of lanes, row by row, and issues the SRAM loads of
// each, one a cycle. A group without loads still takes a cycle, and a read of no bytes, so that
// everything reaches the lanes in order through one port. Three stages:
//
//   cut     the next group, and the slots that it must load
//   pick    the lowest of those slots, and its operand
//   locate  the address and the bytes
//
// Latency: the first load is valid four cycles after start_i.
// Handshake: a load stays until ready_i, and all stages wait with it.
module group_walker #(
    parameter int Cols  = 2,
    parameter int Lanes = 2
) (
    input  logic                                             clk_i,
    input  logic                                             rst_ni,
    input  logic                                             start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_vector_body_t                             body_i,     // from start_i on
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                                             from_acc_i, // after start_i
    output systole_layout_t                                  layout_o,   // after start_i
    output logic                                             valid_o,
    input  logic                                             ready_i,
    output logic                 [chip_pkg::AddressBits-1:0] address_o,
    output logic                 [ chip_pkg::AccessBits-1:0] bytes_o,
    output systole_load_t                                    load_o
);
  localparam int Slots = vector_pkg::Slots;
  localparam int SideBits = chip_pkg::SideBits;
  localparam int AddressBits = chip_pkg::AddressBits;
  localparam int AccRowBits = chip_pkg::AccRowBits;
  localparam int Bundle = Lanes < vector_pkg::BundledRows ? Lanes : vector_pkg::BundledRows;

  // What the instruction says of its inputs in SRAM, with start_i
  logic [Slots-1:0] in_sram, along_row, along_col;  // they change along a row, and between rows
  logic [Slots-1:0] bundled;  // one value a row, each next to the last
  logic scattered;  // some operand's row is not contiguous
  logic resumes, causal;
  logic [vector_pkg::BodyBits-1:0] words;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_operand_t operand, picked, acc;
  /* verilator lint_on UNUSEDSIGNAL */

  // The cut stage
  logic cutting_q;
  logic narrow_q;  // a group is one element
  logic [Slots-1:0] by_group_q, by_row_q;  // what every live group loads, and a row's first too
  logic [Slots-1:0] along_row_q, along_col_q, bundled_q;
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
  logic [AddressBits-1:0] picked_address;

  // The locate stage
  logic locating_q;
  logic [AddressBits-1:0] row_address_q;
  logic [15:0] load_col_q;
  logic [7:0] col_stride_q;
  logic dense_q;  // the load is of an element for each unmasked lane
  logic [2:0] elements_q;  // or else of so many
  systole_load_t load_q;

  logic moving;

  assign moving = !valid_o || ready_i;
  assign picks = moving && picking_q;
  assign cuts = moving && cutting_q && (!picking_q || last);

  assign words = body_i;
  assign acc = words[vector_pkg::InputWord*64+:64];
  assign resumes = body_i.extent.resume && body_i.extent.reduction != isa_pkg::ReductionNone;
  assign causal = body_i.extent.masked && body_i.extent.mask_step;

  always @* begin : classify
    integer s;
    {in_sram, along_row, along_col, bundled, scattered} = '0;
    operand = body_i.out;
    s = 0;
    if (start_i) begin
      scattered = body_i.extent.store && (operand.space != isa_pkg::SpaceSram
          || operand.col_stride != 8'd1 << vector_pkg::size_of(operand.type_));
      for (s = 0; s < isa_pkg::MaxInputs; s++) begin
        operand = words[(vector_pkg::InputWord+s)*64+:64];
        in_sram[s] = 4'(s) < body_i.extent.inputs && operand.space == isa_pkg::SpaceSram;
        along_row[s] = operand.col_stride != '0;
        along_col[s] = operand.row_stride != '0;
        bundled[s] = !along_row[s]
            && operand.row_stride == 24'd1 << vector_pkg::size_of(operand.type_);
        scattered |= in_sram[s] && along_row[s]
            && operand.col_stride != 8'd1 << vector_pkg::size_of(operand.type_);
      end
    end
  end

  // A length beyond 17 bits masks the same elements as the nearest one within them.
  function automatic logic [17:0] first_length(input logic masked, input logic [31:0] length);
    if (!masked) first_length = 18'h0ffff;
    else if (length[31:16] == '0 || &length[31:16]) first_length = length[17:0];
    else first_length = length[31] ? 18'h30000 : 18'h0ffff;
  endfunction

  always_ff @(posedge clk_i) begin : cut
    logic [SideBits-1:0] span;
    logic [AccRowBits-1:0] acc_row;
    logic [Slots-1:0] by_row;
    logic live, starts_row, ends_row;
    {span, acc_row, by_row, live, starts_row, ends_row} = '0;
    if (start_i) begin
      acc_row = chip_pkg::advance_acc('0, 41'(acc.address));
      cutting_q       <= 1'b1;
      narrow_q        <= scattered;
      along_row_q     <= along_row;
      along_col_q     <= along_col;
      bundled_q       <= bundled;
      place_q         <= '0;
      by_group_q      <= in_sram & (along_row | ~along_col);
      by_row_q        <= in_sram & along_col;
      rows_left_q     <= body_i.extent.rows;
      cols_left_q     <= body_i.extent.cols;
      col_q           <= '0;
      tile_left_q     <= SideBits'(Cols);
      first_acc_row_q <= acc_row;
      acc_row_q       <= acc_row;
      length_q        <= first_length(body_i.extent.masked, body_i.extent.mask_length);
    end else if (cuts) begin
      span = from_acc_i && tile_left_q < SideBits'(Lanes) ? tile_left_q : SideBits'(Lanes);
      if (narrow_q) span = 1;
      live = !length_q[17] && length_q[16:0] > 17'(col_q);
      starts_row = col_q == '0;
      ends_row = cols_left_q <= 16'(span);
      if (starts_row) by_row = place_q == '0 ? by_row_q : by_row_q & ~bundled_q;

      needed_q <= (live ? by_group_q | by_row : '0)
                | (resumes && starts_row ? Slots'(3) << vector_pkg::LowSlot : '0);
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
      if (live) begin
        by_group_q <= by_group_q & (starts_row && ends_row && !causal ? along_col_q : along_row_q);
      end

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

  assign layout_o.along_row = along_row_q[isa_pkg::MaxInputs-1:0];
  assign layout_o.bundled = bundled_q[isa_pkg::MaxInputs-1:0];

  assign lowest = needed_q & -needed_q;
  assign last = needed_q == lowest;
  assign next_row = picks && last && group_q.ends_row;

  for (genvar s = 0; s < Slots; s++) begin : g_slot
    localparam int Word = vector_pkg::word_of(s);

    row_walker u_rows (
        .clk_i,
        .operand_i(words[Word*64+:64]),
        .start_i,
        .next_i   (next_row),
        .address_o(row_addresses[s])
    );
  end

  // `lowest` has one bit at most. A half of a reduction is one int32, whatever its operand says.
  always @* begin : choose
    integer s;
    picked = '0;
    picked_address = '0;
    s = 0;
    if (picking_q) begin
      for (s = 0; s < Slots; s++) begin
        if (lowest[s]) picked_address |= row_addresses[s];
        if (lowest[s] && s < isa_pkg::MaxInputs) picked |= words[(vector_pkg::InputWord+s)*64+:64];
      end
      if (lowest[vector_pkg::LowSlot+:2] != '0) picked.type_ = isa_pkg::TypeS32;
    end
  end

  always_ff @(posedge clk_i) begin : pick
    if (picks) begin
      row_address_q    <= picked_address;
      col_stride_q     <= picked.col_stride;
      load_col_q       <= group_col_q;
      dense_q          <= (lowest & along_row_q) != '0;
      elements_q       <= (lowest & bundled_q) != '0 ? bundle_rows_q : 3'(needed_q != '0);
      load_q.slot      <= lowest;
      load_q.type_     <= picked.type_;
      load_q.last      <= last;
      load_q.group     <= group_q;
      if (group_q.live) begin
        load_q.group.unmasked <= unmasked_left_q < 17'(group_q.width) ? SideBits'(unmasked_left_q)
                                                                      : group_q.width;
      end
    end
  end

  always_ff @(posedge clk_i) begin : locate
    if (moving && locating_q) begin
      address_o <= chip_pkg::advance(row_address_q, 41'(load_col_q) * 41'(col_stride_q));
      bytes_o <= (dense_q ? {2'd0, load_q.group.unmasked} : 11'(elements_q))
              << vector_pkg::size_of(load_q.type_);
      load_o <= load_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {picking_q, locating_q, valid_o} <= '0;
    end else if (moving) begin
      picking_q  <= cutting_q || picking_q && !last;
      locating_q <= picking_q;
      valid_o    <= locating_q;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_after_the_last_load
      assert (!cutting_q && !picking_q && !locating_q && !valid_o);
    end
  end
`endif
endmodule
