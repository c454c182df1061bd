// The registers of grid_cells and its PEs, in arrays that a C++ compiler can update with vector
// instructions. An edit to one grid must be made in the other too.
//
// PEs are stored from the last to the first, so that the one to the left is at i + 1 and the one
// above at i + Cols. A rising loop then reads each register before it is overwritten. Only this
// process touches the arrays, so its blocking assignments cannot race.
//
// Latency and handshake: as in grid_cells.
module grid_flat #(
    parameter int Rows        = 2,
    parameter int Cols        = 2,
    parameter int WeightPorts = 1
) (
    input  logic                                clk_i,
    input  logic                                rst_ni,
    input  logic                                enable_i,
    input  logic [                  Rows*8-1:0] act_i,
    input  logic [Rows*pe_pkg::ControlBits-1:0] control_i,
    input  logic [      WeightPorts*Cols*8-1:0] col_weight_i,
    input  logic [        WeightPorts*Cols-1:0] col_live_i,
    input  logic [                  Rows*8-1:0] row_weight_i,
    input  logic [                    Rows-1:0] row_live_i,
    output logic [                 Cols*32-1:0] sum_o,
    output logic                                valid_o,
    output logic [                        16:0] active_o
);
  localparam logic [31:0] Height = Rows, Width = Cols, Cells = Rows * Cols;
  localparam logic [31:0] Band = (Rows + WeightPorts - 1) / WeightPorts, Buses = WeightPorts * Cols;
  localparam int ControlBits = pe_pkg::ControlBits;
  localparam logic [ControlBits-1:0] Waking = 1 << pe_pkg::Swap | 1 << pe_pkg::Load;

  // Inputs are unpacked four lanes at a time, since a simulator keeps them in 32-bit words.
  localparam int RowWords = (Rows + 3) / 4, BusWords = (Buses + 3) / 4;
  logic [RowWords*32-1:0] acts, row_weights;
  logic [RowWords*4*ControlBits-1:0] controls;
  logic [BusWords*32-1:0] col_weights;
  logic [BusWords*4-1:0] col_lives;

  assign acts = (RowWords * 32)'(act_i);
  assign controls = (RowWords * 4 * ControlBits)'(control_i);
  assign row_weights = (RowWords * 32)'(row_weight_i);
  assign col_weights = (BusWords * 32)'(col_weight_i);
  assign col_lives = (BusWords * 4)'(col_live_i);

  // An array whose size is a power of two needs no check of its index, and elements of a whole C
  // type need no masks. Either would keep the loops scalar.
  localparam int Size = 1 << $clog2(Cells + Width);
  (* mem2reg *) logic [15:0] act_q[Size], weight_q[Size], shadow_q[Size];
  (* mem2reg *) logic [7:0] factor_q[Size];  // weight_q's value alone, which multiplies faster
  (* mem2reg *) logic [31:0] sum_q[Size];
  (* mem2reg *) logic [15:0] col_bus[1<<$clog2(Buses)];

  // For each row, the cycles until its last swap or load has left it. Until the next one comes, its
  // weights are left alone, as a gated clock would leave them.
  (* mem2reg *) logic [15:0] awake_q[1<<$clog2(Rows)];

  logic [16:0] active_q;

  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk_i) begin : step
    logic [31:0] i, r, c, w, b, row, bus, word;
    logic [4*ControlBits-1:0] control;
    logic [15:0] active, awake, row_bus, act, weight, shadow, offered;
    logic [3:0] live;
    logic corner;
    logic [Cols*32-1:0] bottom;

    // What is assigned before any branch becomes a C++ local, which a vectorized loop needs.
    {i, r, c, w, b, row, bus, word, control, live, corner} = '0;
    {active, awake, row_bus, act, weight, shadow, offered} = '0;

    if (enable_i) begin
      valid_o <= act_q[0][8+pe_pkg::Valid];
      corner = act_q[0][8+pe_pkg::Valid] && weight_q[0][pe_pkg::Live];
      for (i = Cells; i < Cells + Width; i++) sum_q[i] = '0;
      for (i = 0; i < Cells; i++) begin
        sum_q[i] = pe_pkg::add(sum_q[i+Width], pe_pkg::product(act_q[i][8:0], factor_q[i]));
        active += act_q[i] >> 8 + pe_pkg::Valid & weight_q[i] >> pe_pkg::Live & 16'd1;
        act_q[i] = act_q[i+1];
      end
      for (c = 0; c < Width; c++) bottom[c*32+:32] = sum_q[Width-1-c];
      sum_o <= bottom;

      // The first column takes its inputs, in place of what came around from the row above.
      for (w = 0; w < RowWords; w++) begin
        word = acts[w*32+:32];
        control = controls[w*4*ControlBits+:4*ControlBits];
        for (b = 0; b < 4; b++) begin
          r = w * 4 + b;
          if (r < Height) begin
            act = {3'b0, pe_pkg::enter(control[b*ControlBits+:ControlBits], word[b*8+:8])};
            act_q[Cells-1-r*Width] = act;
          end
        end
        if ((control & {4{Waking}}) != '0) begin
          for (b = 0; b < 4; b++) begin
            r = w * 4 + b;
            if (r < Height && (control[b*ControlBits+:ControlBits] & Waking) != '0) begin
              awake_q[r] = 16'(Cols);
            end
          end
        end
      end

      for (r = 0; r < Height; r++) awake = awake | awake_q[r];
      if (awake != '0) begin
        for (w = 0; w < BusWords; w++) begin
          {live, word} = {col_lives[w*4+:4], col_weights[w*32+:32]};
          for (b = 0; b < 4; b++) begin
            if (w * 4 + b < Buses) col_bus[Buses-1-(w*4+b)] = {7'b0, live[b], word[b*8+:8]};
          end
        end
        for (row = 0; row < Height; row++) begin
          r = Height - 1 - row;
          if (awake_q[r] != '0) begin
            awake_q[r] = awake_q[r] - 1'b1;
            bus = WeightPorts == 1 ? 0 : (WeightPorts - 1 - r / Band) * Width;
            row_bus = {7'b0, row_live_i[r], 8'(row_weights[r/4*32+:32] >> r % 4 * 8)};
            for (c = 0; c < Width; c++) begin
              i = row * Width + c;
              act = act_q[i];
              weight = weight_q[i];
              shadow = shadow_q[i];
              offered = col_bus[bus+c];
              if (act[8+pe_pkg::FromRow]) offered = row_bus;
              if (act[8+pe_pkg::Swap]) weight = shadow;
              if (act[8+pe_pkg::Load]) shadow = offered;
              weight_q[i] = weight;
              factor_q[i] = weight[7:0];
              shadow_q[i] = shadow;
            end
          end
        end
      end
    end

    if (!rst_ni) begin
      for (i = 0; i < Cells; i++) act_q[i] = '0;
      for (r = 0; r < Height; r++) awake_q[r] = '0;
      {corner, active} = '0;
      valid_o <= 1'b0;
    end
    // Counting in 16 bits is faster, and they hold all but one of 256 x 256 PEs.
    active_o <= rst_ni ? active_q : '0;
    active_q <= 17'(16'(active - 16'(corner))) + 17'(corner);
  end
  /* verilator lint_on BLKSEQ */
endmodule
