// Takes the answers to the loads, one a cycle. It widens an input's elements to int32 for that
// input's buffers, joins the two halves of a resumed reduction, and queues the groups whose loads
// are complete. It knows no instruction: each answer says what it is for.
//
// Each input has a ring of buffers, and a load fills the next one. A group notes each input's
// newest buffer, so an input stays in use for as long as it is not loaded again. A group loads an
// input at most once, and the ring has a buffer for each group, so nothing in use is overwritten.
//
// Latency: fill_o, and valid_o after a group's last load, come in the cycle after pop_o. resume_o
// comes with pop_o of the high half.
// Handshakes: valid and pop on both sides. pop_o depends on registers alone. fill_o and resume_o
// cannot be refused.
module vector_inputs #(
    parameter int Lanes = 2
) (
    input  logic                                 clk_i,
    input  logic                                 rst_ni,
    // Answers
    input  logic                                 loaded_i,
    input  systole_load_t                        load_i,
    input  logic [                 Lanes*32-1:0] data_i,     // packed as in SRAM
    output logic                                 pop_o,
    // Writes to the buffers
    output logic                                 fill_o,
    output logic [   vector_pkg::BufferBits+2:0] buffer_o,   // {input, place in its ring}
    output logic [                 Lanes*32-1:0] values_o,
    // A reduction that is resumed, in the cycle of resume_o
    output logic                                 resume_o,
    output logic [                         63:0] resumed_o,
    // Groups
    output logic                                 valid_o,
    output systole_group_t                       group_o,
    output logic [vector_pkg::BufferSetBits-1:0] buffers_o,  // by input
    input  logic                                 pop_i       // only with valid_o
);
  localparam int Inputs = isa_pkg::MaxInputs;
  localparam int BufferBits = vector_pkg::BufferBits;

  logic [Inputs*BufferBits-1:0] newest_q, newest;
  logic [BufferBits+2:0] buffer;
  logic [Inputs-1:0] filled;
  logic [31:0] low_q;
  logic room, fills, fill_q;

  // Of a type narrower than int32.
  function automatic logic [31:0] element(input logic [1:0] kind, input logic [31:0] at);
    case (kind)
      isa_pkg::TypeS8: element = {{24{data_i[at*8+7]}}, data_i[at*8+:8]};
      isa_pkg::TypeU8: element = 32'(data_i[at*8+:8]);
      default:         element = {{16{data_i[at*16+15]}}, data_i[at*16+:16]};
    endcase
  endfunction

  // Every load waits for room, so the group that is being loaded counts among those that wait.
  assign pop_o = loaded_i && room;
  assign filled = load_i.slot[Inputs-1:0];
  assign fills = pop_o && filled != '0;

  always @* begin : advance
    integer n;
    newest = newest_q;
    buffer = '0;
    n = 0;
    if (loaded_i) begin
      for (n = 0; n < Inputs; n++) begin
        if (filled[n]) begin
          newest[n*BufferBits+:BufferBits] = newest_q[n*BufferBits+:BufferBits] + 1'b1;
          buffer |= {3'(n), newest_q[n*BufferBits+:BufferBits] + 1'b1};
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin : widen
    logic [Lanes*32-1:0] values;
    logic [31:0] lane;
    lane = 0;
    if (fills) begin
      if (load_i.type_ == isa_pkg::TypeS32) values = data_i;
      else for (lane = 0; lane < Lanes; lane++) values[lane*32+:32] = element(load_i.type_, lane);
      values_o <= values;
      buffer_o <= buffer;
      newest_q <= newest;
    end
    if (pop_o && load_i.slot[vector_pkg::LowSlot]) low_q <= data_i[31:0];
    if (!rst_ni) newest_q <= '0;
    fill_q <= rst_ni && fills;
  end

  assign fill_o    = rst_ni && fill_q;  // gated for fan-out
  assign resume_o  = pop_o && load_i.slot[vector_pkg::HighSlot];
  assign resumed_o = {data_i[31:0], low_q};

  fifo #(
      .Width(vector_pkg::GroupBits + Inputs * BufferBits),
      .Depth(vector_pkg::Waiting)
  ) u_waiting (
      .clk_i,
      .rst_ni,
      .push_i(pop_o && load_i.last),
      .data_i({load_i.group, newest}),
      .room_o(room),
      .pop_i,
      .data_o({group_o, buffers_o}),
      .valid_o
  );

`ifndef SYNTHESIS
  logic after_low_q;

  always @(posedge clk_i) begin
    if (rst_ni && pop_o) begin : a_load_fills_one_slot
      assert ($countones(load_i.slot) == 1 || load_i.slot == '0 && load_i.last);
    end
    if (rst_ni && pop_o) begin : the_high_half_follows_the_low
      assert (resume_o == after_low_q);
    end
    if (pop_o) after_low_q <= load_i.slot[vector_pkg::LowSlot];
    if (!rst_ni) after_low_q <= 1'b0;
  end
`endif
endmodule
