// Issues a step every cycle. A step needs the result of the one before, which takes four cycles, so
// four groups take turns: each has every fourth cycle, and a waiting group takes any that is free.
//
// A group has a turn for each step, and emits its output with the last. A wholly masked one emits
// as soon as all before it have, so groups emit in order. The reduction takes the last step's
// result. If it needs another source, or squares, the group has one extra turn to fetch that.
//
// Latency: issue_o in the cycle after a turn. The accumulators are read as a group begins.
// Handshakes: a group begins with valid_i, room_i and a free turn, and then nothing stalls it.
module step_scheduler (
    input  logic                        clk_i,
    input  logic                        rst_ni,
    input  logic                        start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_vector_body_t        body_i,       // from start_i on
    input  logic                        from_acc_i,
    // Groups
    input  logic                        valid_i,
    input  systole_group_t              group_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                 [23:0] buffers_i,
    input  logic                        room_i,       // the output will take its results
    output logic                        begin_o,
    // The accumulators
    input  logic                        acc_ready_i,
    output logic                        acc_read_o,
    // Steps
    output logic                        issue_o,
    output systole_turn_t               turn_o,
    output systole_arguments_t          arguments_o
);
  localparam int Turns = vector_pkg::Turns;

  // What a group needs for its next turn.
  typedef struct packed {
    logic [1:0]  ticket;    // its place in the order of groups
    logic [3:0]  step;
    logic        extra;     // it has emitted, and this turn is for the reduction
    logic [23:0] buffers;
    logic [1:0]  bundled;
    logic [3:0]  assigned;
    logic [1:0]  latest;
    logic [8:0]  unmasked;
    logic        live;
    logic        starts_row;
    logic        ends_row;
  } progress_t;

  // Groups go round through these, and come back just as their results do.
  progress_t first_q, second_q, third_q, fourth_q;
  logic [Turns-1:0] taken_q;  // by those registers
  logic [1:0] turn_q, tickets_q, emitted_q;

  logic [3:0] last_index, last_index_q;
  logic has_extra_q;

  progress_t now;
  logic [vector_pkg::BodyBits-1:0] words;
  logic [3:0] index;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_step_t step, last_step;
  /* verilator lint_on UNUSEDSIGNAL */
  logic free, needs_acc, issues, emits, finishes, reduces, squares;

  assign reduces = body_i.extent.reduction != isa_pkg::ReductionNone;
  assign squares = body_i.extent.reduction == isa_pkg::ReductionSumsq;
  assign words = body_i;
  assign last_index = body_i.extent.steps[3:0] - 1'b1;

  always @* begin
    last_step = '0;
    if (start_i) last_step = words[(vector_pkg::StepWord+32'(last_index))*64+:64];
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      last_index_q <= last_index;
      has_extra_q <= squares
          || reduces && body_i.extent.reduce_from != isa_pkg::SourceR0 + 4'(last_step.dest);
    end
  end

  assign free = !taken_q[Turns-1];
  assign needs_acc = from_acc_i && group_i.live;
  assign begin_o = free && valid_i && room_i && (!needs_acc || acc_ready_i);
  assign acc_read_o = begin_o && needs_acc;
  assign issues = !free || begin_o;

  // The group whose turn it is, or would be if it began.
  always @* begin
    now  = '0;
    step = '0;
    {index, emits, finishes} = '0;
    if (!free || valid_i) begin
      if (free) begin
        now.ticket     = tickets_q;
        now.buffers    = buffers_i;
        now.bundled    = group_i.bundled;
        now.unmasked   = group_i.unmasked;
        now.live       = group_i.live;
        now.starts_row = group_i.starts_row;
        now.ends_row   = group_i.ends_row;
      end else begin
        now = fourth_q;
      end
      index = now.step;
      step = words[(vector_pkg::StepWord+32'(index))*64+:64];
      emits = !now.extra && (now.live ? index == last_index_q : now.ticket == emitted_q);
      finishes = has_extra_q ? now.extra : emits;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!free || valid_i) begin
      turn_o.turn          <= turn_q;
      turn_o.function_     <= step.function_;
      turn_o.table_        <= step.table_;
      turn_o.dest          <= step.dest;
      turn_o.squares       <= now.extra && squares;
      turn_o.emits         <= emits;
      turn_o.reduces       <= finishes && reduces;
      turn_o.unmasked      <= now.unmasked;
      turn_o.starts_row    <= now.starts_row;
      turn_o.ends_row      <= now.ends_row;
      arguments_o.sources  <= {step.s, step.b, step.a};
      arguments_o.imm      <= step.imm;
      arguments_o.shift    <= step.shift;
      arguments_o.buffers  <= now.buffers;
      arguments_o.bundled  <= now.bundled;
      arguments_o.assigned <= now.assigned;
      arguments_o.latest   <= now.latest;
      if (now.extra) begin
        turn_o.function_    <= squares ? isa_pkg::FunctionMul : isa_pkg::FunctionMov;
        arguments_o.sources <= {isa_pkg::SourceImm, {2{body_i.extent.reduce_from}}};
        arguments_o.shift   <= '0;
      end

      first_q          <= now;
      first_q.step     <= now.step + 1'b1;
      first_q.extra    <= emits;
      first_q.assigned <= now.assigned | 4'd1 << step.dest;
      first_q.latest   <= step.dest;
    end
    second_q <= first_q;
    third_q  <= second_q;
    fourth_q <= third_q;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {taken_q, turn_q, tickets_q, emitted_q, issue_o} <= '0;
    end else begin
      taken_q <= {taken_q[Turns-2:0], issues && !finishes};
      turn_q  <= turn_q + 1'b1;
      issue_o <= issues;
      if (begin_o) tickets_q <= tickets_q + 1'b1;
      if (issues && emits) emitted_q <= emitted_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && issues && emits) begin : groups_emit_in_order
      assert (now.ticket == emitted_q);
    end
  end
`endif
endmodule
