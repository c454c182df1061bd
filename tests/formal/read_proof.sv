// The AR channel, as loads and instruction fetch drive it: for any legal loads, any program, and
// any behaviour of the memory and the SRAM.
module read_proof #(
    parameter int BusBytes = 128  // the widest bus has the longest bursts
) (
    input logic                  clk_i,
    input logic                  rst_ni,
    input logic                  load_i,
    input systole_transfer_t     body_i,
    input logic                  grant_i,
    input logic                  run_i,
    input logic [          47:8] program_i,
    input logic [          31:0] words_i,
    input logic                  stop_i,
    input logic                  take_i,
    input logic                  arready_i,
    input logic                  rvalid_i,
    input logic                  rid_i
);
  logic fetch_room, fetch_burst, fetch_beat, fetch_quiet, word_valid;
  logic load_room, load_burst, load_beat, load_ready, legal;
  logic [47:0] fetch_address, load_address, araddr;
  logic [7:0] fetch_length, load_length, arlen;
  logic [2:0] load_size, arsize;
  logic arvalid, arid, rready;

  assign legal = body_i.bytes != '0;

  fetch #(
      .BusBytes(BusBytes)
  ) u_fetch (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .start_i     (run_i && fetch_quiet),
      .program_i   ({program_i, 8'b0}),
      .words_i     (words_i),
      .stop_i      (stop_i),
      .quiet_o     (fetch_quiet),
      .burst_room_i(fetch_room),
      .burst_o     (fetch_burst),
      .address_o   (fetch_address),
      .length_o    (fetch_length),
      .beat_i      (fetch_beat),
      .valid_o     (word_valid),
      .take_i      (take_i && word_valid)
  );

  load_dma #(
      .BusBytes(BusBytes)
  ) u_load (
      .clk_i       (clk_i),
      .rst_ni      (rst_ni),
      .start_i     (load_i && load_ready && legal),
      .body_i      (body_i),
      .ready_o     (load_ready),
      .burst_room_i(load_room),
      .burst_o     (load_burst),
      .address_o   (load_address),
      .length_o    (load_length),
      .size_o      (load_size),
      .beat_ready_o(rready),
      .beat_i      (load_beat),
      .grant_i     (grant_i)
  );

  read_channel #(
      .BusBytes(BusBytes)
  ) u_channel (
      .clk_i          (clk_i),
      .rst_ni         (rst_ni),
      .fetch_room_o   (fetch_room),
      .fetch_i        (fetch_burst),
      .fetch_address_i(fetch_address),
      .fetch_length_i (fetch_length),
      .fetch_beat_o   (fetch_beat),
      .load_room_o    (load_room),
      .load_i         (load_burst),
      .load_address_i (load_address),
      .load_length_i  (load_length),
      .load_size_i    (load_size),
      .load_beat_o    (load_beat),
      .arvalid_o      (arvalid),
      .arready_i      (arready_i),
      .arid_o         (arid),
      .araddr_o       (araddr),
      .arlen_o        (arlen),
      .arsize_o       (arsize),
      .rvalid_i       (rvalid_i),
      .rready_i       (rready),
      .rid_i          (rid_i)
  );

  address_rules #(
      .BusBytes(BusBytes)
  ) u_rules (
      .clk_i    (clk_i),
      .rst_ni   (rst_ni),
      .valid_i  (arvalid),
      .ready_i  (arready_i),
      .id_i     (arid),
      .address_i(araddr),
      .length_i (arlen),
      .size_i   (arsize)
  );
endmodule
