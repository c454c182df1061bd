// Issues a step every cycle. A step needs the result of the one before, which takes four cycles, so
// four groups take turns: each has every fourth cycle, and a waiting group takes any that is free.
//
// A group has a turn for each step, and emits its output with the last. A wholly masked one emits
// as soon as all before it have, so groups emit in order. The reduction takes the last step's
// result. If it needs another source, or squares, the group has one extra turn to fetch that.
//
// It keeps its own copy of the steps, so that the walker can go on to the next instruction. It
// takes that one over in the cycle after its own last turn, which leaves one cycle without a step.
//
// Latency: issue_o in the cycle after a turn. The accumulators are read as a group begins.
// Handshakes: a group begins with valid_i, room_i and a free turn, and then nothing stalls it.
module step_scheduler (
    input  logic                                 clk_i,
    input  logic                                 rst_ni,
    // An instruction, from the cycle after start_i until it has been taken over
    input  logic                                 start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_vector_t                      extent_i,
    input  logic [                    16*64-1:0] steps_i,
    input  logic [                          1:0] out_type_i,
    input  systole_layout_t                      layout_i,
    // Groups
    input  logic                                 valid_i,
    input  systole_group_t                       group_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [vector_pkg::BufferSetBits-1:0] buffers_i,
    input  logic                                 room_i,       // the output will take its results
    output logic                                 begin_o,
    output logic                                 books_o,      // it begins, and owes a write
    // The accumulators
    output logic                                 acc_wanted_o,
    input  logic                                 acc_ready_i,
    output logic                                 acc_read_o,
    // Steps
    output logic                                 issue_o,
    output systole_turn_t                        turn_o,
    output systole_arguments_t                   arguments_o,
    output systole_layout_t                      layout_o      // with issue_o
);
  localparam int Turns = vector_pkg::Turns;

  // What a group needs for its next turn.
  typedef struct packed {
    logic [vector_pkg::BufferSetBits-1:0] buffers;
    logic [1:0] ticket;  // its place in the order of groups
    logic [3:0] step;
    logic       extra;   // it has emitted, and this turn is for the reduction
    logic [1:0] bundled;
    logic [3:0] assigned;
    logic [1:0] latest;
    logic [8:0] unmasked;
    logic       live;
    logic       starts_row;
    logic       ends_row;
  } progress_t;

  // The instruction
  logic offered_q, takes;
  logic open_q;  // some of its groups have yet to begin
  logic [16*64-1:0] steps_q;
  logic [3:0] last_index, last_index_q, reduce_from_q;
  logic [2:0] reduction_q;
  logic [1:0] out_type_q;
  logic resume_q, finish_q, has_out_q, has_extra_q;

  // Groups go round through these, and come back just as their results do.
  progress_t first_q, second_q, third_q, fourth_q;
  logic [Turns-1:0] taken_q;  // by those registers
  logic [1:0] turn_q, tickets_q, emitted_q;

  progress_t fresh, now;
  logic [3:0] index;
  /* verilator lint_off UNUSEDSIGNAL */
  systole_step_t step, last_step;
  /* verilator lint_on UNUSEDSIGNAL */
  logic free, needs_acc, issues, emits, finishes, squares;

  assign takes = offered_q && !open_q && taken_q == '0;
  assign last_index = 4'(extent_i.steps) - 1'b1;
  assign last_step = steps_i[32'(last_index)*64+:64];

  // An instruction that writes nothing still sends its groups to the output, which then knows when
  // they are over. They go as int32, so that no clamp is counted.
  always_ff @(posedge clk_i) begin
    if (takes) begin
      steps_q       <= steps_i;
      last_index_q  <= last_index;
      layout_o      <= layout_i;
      reduction_q   <= extent_i.reduction;
      reduce_from_q <= extent_i.reduce_from;
      resume_q      <= extent_i.resume;
      finish_q      <= extent_i.finish;
      out_type_q    <= extent_i.store ? out_type_i : isa_pkg::TypeS32;
      has_out_q     <= extent_i.store || extent_i.reduction == isa_pkg::ReductionNone;
      has_extra_q   <= extent_i.reduction == isa_pkg::ReductionSumsq
          || extent_i.reduction != isa_pkg::ReductionNone
          && extent_i.reduce_from != isa_pkg::SourceR0 + 4'(last_step.dest);
    end
  end

  assign free = !taken_q[Turns-1];
  assign needs_acc = layout_o.from_acc && group_i.live;
  assign begin_o = free && open_q && valid_i && room_i && (!needs_acc || acc_ready_i);
  assign books_o = begin_o && (has_out_q || group_i.ends_row);
  assign acc_wanted_o = free && open_q && valid_i && needs_acc;
  assign acc_read_o = begin_o && needs_acc;
  assign issues = !free || begin_o;

  always @* begin
    fresh            = '0;
    fresh.ticket     = tickets_q;
    fresh.buffers    = buffers_i;
    fresh.bundled    = group_i.bundled;
    fresh.unmasked   = group_i.unmasked;
    fresh.live       = group_i.live;
    fresh.starts_row = group_i.starts_row;
    fresh.ends_row   = group_i.ends_row;
  end

  // The group whose turn it is, or would be if it began.
  assign now = free ? fresh : fourth_q;
  assign index = now.step;
  assign step = steps_q[32'(index)*64+:64];
  assign emits = !now.extra && (now.live ? index == last_index_q : now.ticket == emitted_q);
  assign finishes = has_extra_q ? now.extra : emits;
  assign squares = reduction_q == isa_pkg::ReductionSumsq;

  always_ff @(posedge clk_i) begin
    if (!free || valid_i) begin
      turn_o.turn      <= turn_q;
      turn_o.function_ <= step.function_;
      turn_o.table_    <= step.table_;
      turn_o.dest      <= step.dest;
      turn_o.squares   <= now.extra && squares;
      turn_o.unmasked  <= now.unmasked;
      turn_o.emits     <= emits && has_out_q;
      turn_o.type_     <= out_type_q;
      turn_o.reduces   <= finishes && reduction_q != isa_pkg::ReductionNone;

      turn_o.reducing.kind       <= reduction_q;
      turn_o.reducing.resume     <= resume_q;
      turn_o.reducing.finish     <= finish_q;
      turn_o.reducing.starts_row <= now.starts_row;
      turn_o.reducing.ends_row   <= now.ends_row;

      arguments_o.sources  <= {step.s, step.b, step.a};
      arguments_o.imm      <= step.imm;
      arguments_o.shift    <= step.shift;
      arguments_o.buffers  <= now.buffers;
      arguments_o.bundled  <= now.bundled;
      arguments_o.assigned <= now.assigned;
      arguments_o.latest   <= now.latest;
      if (now.extra) begin
        turn_o.function_    <= squares ? isa_pkg::FunctionMul : isa_pkg::FunctionMov;
        arguments_o.sources <= {isa_pkg::SourceImm, {2{reduce_from_q}}};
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
      {offered_q, open_q, taken_q, turn_q, tickets_q, emitted_q, issue_o} <= '0;
    end else begin
      offered_q <= start_i || offered_q && !takes;
      open_q <= takes || open_q && !(begin_o && group_i.ends_extent);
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
    if (rst_ni && start_i) begin : has_taken_the_last_instruction
      assert (!offered_q);
    end
  end
`endif
endmodule
