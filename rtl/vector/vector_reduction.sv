// Reduces each row to 64 bits, a group a cycle. Sums wrap and maxima are exact, so a tree gives the
// same bits as a chain. The stages:
//
//   terms    each lane's value, magnitude or square. That of a masked lane changes nothing
//   tree     four terms to one, until one is left: a stage for each factor of four in Lanes
//   total    the group joins its row's total
//   measure  at the row's end, the exponent that leaves an int32, if the instruction finishes
//
// Latency: valid_o comes 3 + ceil(log4(Lanes)) cycles after a row's last group.
// Handshake: none. It takes a group every cycle, and its totals cannot be refused.
module vector_reduction #(
    parameter int Lanes = 2
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    // What rows resume from, in order, each before its first group
    input  logic                resume_i,
    input  logic [        63:0] resumed_i,
    // Groups
    input  logic                valid_i,
    input  systole_reducing_t   reducing_i,
    input  logic [         8:0] unmasked_i,
    input  logic [Lanes*32-1:0] values_i,
    input  logic [Lanes*32-1:0] upper_i,     // of squares
    // Rows
    output logic                valid_o,
    output logic [        63:0] words_o      // {high, low}
);
  localparam int Levels = ($clog2(Lanes) + 1) / 2;
  localparam logic [63:0] Lowest = 64'hffff_ffff_8000_0000;

  // Beside the terms, in bit 0, and each level of the tree.
  logic [Levels:0] valid_q, live_q, resumes_q, finishes_q, starts_q, ends_q;
  logic [3*Levels+2:0] kinds_q;

  // The same from the cycle before the terms on.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [Levels+1:0] valid, starts, resumes;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [3*Levels+5:0] kinds;

  logic starting, ended_q, finishing_q, finished_q, unused_room, unused_valid;
  logic [63:0] resumed, start_q, total_q, measured_q;
  logic [5:0] exponent_q, exponent;

  function automatic logic adds(input logic [2:0] kind);
    adds = kind == isa_pkg::ReductionSum || kind == isa_pkg::ReductionSumsq;
  endfunction

  function automatic logic [63:0] identity(input logic [2:0] kind);
    identity = kind == isa_pkg::ReductionMax ? Lowest : '0;
  endfunction

  function automatic logic [63:0] extend(input logic [31:0] value);
    extend = {{32{value[31]}}, value};
  endfunction

  function automatic logic [63:0] term_of(input logic [2:0] reduction, input logic [31:0] upper,
                                          input logic [31:0] value);
    if (reduction == isa_pkg::ReductionSumsq) term_of = {upper, value};
    else if (reduction != isa_pkg::ReductionAbsmax || !value[31]) term_of = extend(value);
    else term_of = value[30:0] == '0 ? 64'h7fff_ffff : {32'd0, -value};
  endfunction

  function automatic logic [31:0] larger(input logic [31:0] a, input logic [31:0] b);
    larger = $signed(a) < $signed(b) ? b : a;
  endfunction

  assign valid   = {valid_q, valid_i};
  assign kinds   = {kinds_q, reducing_i.kind};
  assign resumes = {resumes_q, reducing_i.resume};
  assign starts  = {starts_q, reducing_i.starts_row};

  always_ff @(posedge clk_i) begin
    valid_q <= rst_ni ? valid[Levels:0] : '0;
    if (valid[Levels:0] != '0) begin
      kinds_q    <= kinds[3*Levels+2:0];
      resumes_q  <= resumes[Levels:0];
      starts_q   <= starts[Levels:0];
      live_q     <= (Levels + 1)'({live_q, unmasked_i != '0});
      ends_q     <= (Levels + 1)'({ends_q, reducing_i.ends_row});
      finishes_q <= (Levels + 1)'({finishes_q, reducing_i.finish});
    end
  end

  for (genvar l = 0; l <= Levels; l++) begin : g_level
    localparam int Nodes = (Lanes - 1 >> 2 * l) + 1;
    localparam int Padded = l == Levels ? 1 : (Nodes + 3) / 4 * 4;
    logic [Padded*64-1:0] nodes_q;
    logic [2:0] kind;

    assign kind = kinds[l*3+:3];

    if (l == 0) begin : g_terms
      for (genvar n = 0; n < Nodes; n++) begin : g_lane
        always_ff @(posedge clk_i) begin
          if (valid_i) begin
            nodes_q[n*64+:64] <= 9'(n) >= unmasked_i ? identity(kind)
                : term_of(kind, upper_i[n*32+:32], values_i[n*32+:32]);
          end
        end
      end

      for (genvar n = Nodes; n < Padded; n++) begin : g_padding
        always_ff @(posedge clk_i) if (valid_i) nodes_q[n*64+:64] <= identity(kind);
      end
    end else begin : g_tree
      logic [Nodes*4*64-1:0] below;

      assign below = g_level[l-1].nodes_q;

      always_ff @(posedge clk_i) begin : tree
        logic [Padded*64-1:0] nodes;
        logic [63:0] w, x, y, z;
        logic [31:0] n;
        {w, x} = '0;
        {y, z} = '0;
        n = 0;
        if (valid[l]) begin
          for (n = 0; n < Nodes; n++) begin
            w = below[n*256+:64];
            x = below[n*256+64+:64];
            y = below[n*256+128+:64];
            z = below[n*256+192+:64];
            nodes[n*64+:64] = adds(kind) ? w + x + y + z
                : extend(larger(larger(w[31:0], x[31:0]), larger(y[31:0], z[31:0])));
          end
          for (n = Nodes; n < Padded; n++) nodes[n*64+:64] = identity(kind);
          nodes_q <= nodes;
        end
      end
    end
  end

  // Rows that have been loaded and have not got here: those that wait or take turns, and one for
  // every two cycles of the stages in between, since each needs two loads.
  fifo #(
      .Width(64),
      .Depth(2 * (vector_pkg::Waiting + vector_pkg::Turns))
  ) u_resumed (
      .clk_i,
      .rst_ni,
      .push_i (resume_i),
      .data_i (resumed_i),
      .room_o (unused_room),
      .pop_i  (starting && resumes[Levels]),
      .data_o (resumed),
      .valid_o(unused_valid)
  );

  assign starting = valid[Levels] && starts[Levels];

  always_ff @(posedge clk_i) begin
    if (starting) start_q <= resumes[Levels] ? resumed : identity(kinds[Levels*3+:3]);
  end

  always_ff @(posedge clk_i) begin : total
    logic [63:0] earlier, group;
    earlier = '0;
    group   = '0;
    if (valid[Levels+1]) begin
      earlier = starts[Levels+1] ? start_q : total_q;
      group   = g_level[Levels].nodes_q;
      finishing_q <= finishes_q[Levels];
      // A resumed total may lie below any term, so a wholly masked group must leave it alone.
      if (adds(kinds[(Levels+1)*3+:3])) total_q <= earlier + group;
      else total_q <= live_q[Levels] && $signed(earlier) < $signed(group) ? group : earlier;
    end
    ended_q <= rst_ni && valid[Levels+1] && ends_q[Levels];
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && ended_q) begin  // gated for fan-out
      measured_q <= total_q;
      finished_q <= finishing_q;
      exponent_q <= 6'd32 - lane_pkg::leading_zeros(total_q[62:31] ^ {32{total_q[63]}});
    end
    valid_o <= rst_ni && ended_q;
  end

  // Gated for fan-out.
  assign exponent = valid_o ? exponent_q : '0;
  assign words_o =
      valid_o && finished_q ? {32'(exponent), 32'(measured_q >> exponent)} : measured_q;
endmodule
