// The lanes, and the control that goes down their stages with each step: address and select in
// vector_arguments.sv, then multiply, sum and shift in lane.sv. It also writes the lanes' tables.
//
// Latency: a result five cycles after issue_i, and its saturations two more. A table entry lands at
// the end of the cycle after table_write_i.
// Handshake: none. It takes a step every cycle, and its results cannot be refused.
module vector_lanes #(
    parameter int Cols  = 2,
    parameter int Lanes = 2
) (
    input  logic                                            clk_i,
    input  logic                                            rst_ni,
    // Writes to the inputs' buffers
    input  logic                                            fill_i,
    input  logic               [vector_pkg::BufferBits+2:0] buffer_i,
    input  logic               [              Lanes*32-1:0] values_i,
    // The accumulators
    input  logic                                            acc_read_i,
    input  logic               [                       7:0] acc_col_i,
    input  logic               [               Cols*32-1:0] acc_data_i,     // a cycle later
    // Steps
    input  logic                                            issue_i,
    input  systole_turn_t                                   turn_i,
    input  systole_arguments_t                              arguments_i,
    input  systole_layout_t                                 layout_i,
    // Writes to the tables, which lie end to end
    input  logic                                            table_write_i,
    input  logic               [                      11:0] table_entry_i,
    input  logic               [                      15:0] table_value_i,
    // Results
    output logic                                            valid_o,
    output systole_turn_t                                   turn_o,
    output logic               [              Lanes*32-1:0] result_o,       // 0 in masked lanes
    output logic               [              Lanes*32-1:0] upper_o,        // of squares
    output logic               [    chip_pkg::SideBits-1:0] saturations_o
);
  localparam int Tables = isa_pkg::Tables;
  localparam int TableEntries = isa_pkg::TableEntries;

  // The step in each stage
  localparam int Select = 0, Multiply = 1, Sum = 2, Shift = 3, Done = 4, Count = 5;
  logic [Count:Select] stages_q;
  systole_turn_t select_q, multiply_q, sum_q, shift_q;
  logic looks_up, shifting, squaring;

  logic [Lanes*32-1:0] a, b, s;
  logic [Lanes-1:0] saturated_q;
  logic acc_valid_q;
  logic [7:0] acc_col_q;

  systole_table_write_t table_write_q;
  logic [Tables*16-1:0] final_entries_q;
  logic [15:0] final_entry;

  always_ff @(posedge clk_i) begin
    stages_q      <= rst_ni ? {stages_q[Done:Select], issue_i} : '0;
    select_q      <= turn_i;
    multiply_q    <= select_q;
    sum_q         <= multiply_q;
    shift_q       <= sum_q;
    turn_o        <= shift_q;
    acc_valid_q   <= acc_read_i;
    acc_col_q     <= acc_col_i;
    saturations_o <= '0;
    if (rst_ni && stages_q[Count]) saturations_o <= chip_pkg::SideBits'($countones(saturated_q));
  end

  vector_arguments #(
      .Cols (Cols),
      .Lanes(Lanes)
  ) u_arguments (
      .clk_i,
      .layout_i,
      .fill_i,
      .buffer_i,
      .values_i,
      .acc_valid_i(acc_valid_q),
      .acc_col_i  (acc_col_q),
      .acc_data_i,
      .issue_i,
      .turn_i     (turn_i.turn),
      .arguments_i,
      .a_o        (a),
      .b_o        (b),
      .s_o        (s),
      .write_i    (valid_o),
      .register_i ({turn_o.turn, turn_o.dest}),
      .result_i   (result_o)
  );

  // Gated for fan-out.
  assign valid_o  = rst_ni && stages_q[Done];
  assign shifting = rst_ni && stages_q[Shift];
  assign squaring = stages_q[Shift] && shift_q.squares;

  assign looks_up = stages_q[Multiply] && multiply_q.function_ == isa_pkg::FunctionTable;
  assign final_entry = final_entries_q[{sum_q.table_, 4'd0}+:16];

  for (genvar n = 0; n < Lanes; n++) begin : g_lane
    logic saturated;

    always_ff @(posedge clk_i) if (valid_o) saturated_q[n] <= saturated;

    lane u_lane (
        .clk_i,
        .multiply_i         (stages_q[Multiply]),
        .multiply_function_i(multiply_q.function_),
        .looks_up_i         (looks_up),
        .table_i            (multiply_q.table_),
        .a_i                (a[n*32+:32]),
        .b_i                (b[n*32+:32]),
        .s_i                (s[n*32+:32]),
        .sum_i              (stages_q[Sum]),
        .sum_function_i     (sum_q.function_),
        .final_entry_i      (final_entry),
        .shift_i            (shifting),
        .masked_i           (shift_q.unmasked <= 9'(n)),
        .interpolates_i     (shift_q.function_ == isa_pkg::FunctionTable),
        .squares_i          (squaring),
        .result_o           (result_o[n*32+:32]),
        .upper_o            (upper_o[n*32+:32]),
        .saturated_o        (saturated),
        .table_write_i      (table_write_q)
    );
  end

  // A table's last entry stays here, so that the other 512 fill the lanes' memories exactly.
  always_ff @(posedge clk_i) begin : write_tables
    logic [31:0] t;
    logic [1:0] which;
    logic [10:0] place;  // {table, entry}
    logic is_final;
    {t, which, place, is_final} = '0;
    if (table_write_i) begin
      for (t = 0; t < Tables; t++) begin
        if (t > 0 && table_entry_i >= 12'(t * TableEntries)) which = 2'(t);
        if (table_entry_i == 12'((t + 1) * TableEntries - 1)) begin
          is_final = 1'b1;
          final_entries_q[t*16+:16] <= table_value_i;
        end
      end
      place = 11'(table_entry_i) - 11'(which);
      table_write_q.row   <= place[10:1];
      table_write_q.value <= table_value_i;
    end
    table_write_q.even <= table_write_i && !is_final && !place[0];
    table_write_q.odd  <= table_write_i && !is_final && place[0];
  end
endmodule
