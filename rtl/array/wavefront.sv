// Decides in each cycle what enters the array.
//
// A tile's weights load as a wave: the first port supplies its band, a row each enabled cycle, then
// the second, and so on. The tile's first row of A may follow one cycle behind the wave's start,
// and swaps the weights in as it passes. That frees the shadows for the next wave. A missing row of
// A is a bubble, but a wave cannot have a gap: when its port has lost a bank, the whole array holds.
//
// Latency: none. The outputs are a few gates from the ports' registers.
// Handshakes: weight_pop_o and row_o take what a port shows, and rise only with its valid bit.
module wavefront #(
    parameter int Bands = 1
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    // The next row of each weight port
    input  logic [Bands-1:0] weight_valid_i,
    input  logic [Bands-1:0] band_ends_i,
    input  logic             transposed_i,    // of the first port
    input  logic             weight_serial_i,
    output logic [Bands-1:0] weight_pop_o,
    // The next row of A
    input  logic             act_valid_i,
    input  logic             tile_ends_i,
    input  logic             act_serial_i,
    // The array
    input  logic             in_flight_i,     // it holds a row
    input  logic             room_i,          // it can hold another
    output logic             hold_o,          // nothing in it may move
    output logic             load_o,
    output logic             swap_o,
    output logic             row_o,
    // For the counters
    output logic             occupied_o,      // weights load, or a row is in flight
    output logic             starved_o,       // a tile under way lacks a row from SRAM
    output logic             draining_o       // a serial tile waits for the array to empty
);
  logic [Bands-1:0] supplying_q;  // ports that the wave needs in this cycle
  logic shadow_full_q;  // a wave has started whose tile has not
  logic streaming_q;  // a tile has rows left
  logic waving, may_swap, may_load;
  logic [Bands-1:0] ending, handing_on;

  assign hold_o = (supplying_q & ~weight_valid_i) != '0;
  assign waving = supplying_q != '0;

  assign may_swap = shadow_full_q && !(act_serial_i && waving);
  assign row_o = !hold_o && act_valid_i && room_i && (streaming_q || may_swap);
  assign swap_o = row_o && !streaming_q;

  assign may_load = weight_serial_i ? !shadow_full_q && !streaming_q && !in_flight_i
                                    : !shadow_full_q || swap_o;
  assign load_o = !hold_o && weight_valid_i[0] && !supplying_q[0] && may_load;

  assign weight_pop_o = hold_o ? '0 : supplying_q | Bands'(load_o);
  assign ending = weight_pop_o & band_ends_i;
  assign handing_on = ending & ~(Bands'(transposed_i));

  assign occupied_o = load_o || waving || row_o || in_flight_i;
  assign starved_o = hold_o || streaming_q && !act_valid_i;
  assign draining_o = weight_valid_i[0] && weight_serial_i && !shadow_full_q && in_flight_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      supplying_q   <= '0;
      shadow_full_q <= 1'b0;
      streaming_q   <= 1'b0;
    end else begin
      if (!hold_o) supplying_q <= weight_pop_o & ~ending | handing_on << 1;
      shadow_full_q <= load_o || shadow_full_q && !swap_o;
      if (row_o) streaming_q <= !tile_ends_i;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && hold_o) begin : only_an_occupied_array_holds
      assert (occupied_o);
    end
    if (rst_ni && swap_o) begin : swaps_in_a_loaded_tile
      assert (shadow_full_q);
    end
    if (rst_ni && load_o) begin : overwrites_no_waiting_tile
      assert (!shadow_full_q || swap_o);
    end
  end
`endif
endmodule
