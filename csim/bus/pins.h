// The chip's ports in one cycle, as plain C. Wide ports are little-endian bytes.
#ifndef SY_CSIM_BUS_PINS_H
#define SY_CSIM_BUS_PINS_H

#include <stdbool.h>
#include <stdint.h>

#define SY_MAX_BUS_BYTES 128
#define SY_AXI_PAGE_BYTES 4096  // no burst crosses a multiple of this

enum { SY_AXI_INCR = 1 };
enum { SY_AXI_OKAY = 0, SY_AXI_SLVERR = 2 };

// The AR or the AW channel.
typedef struct {
  uint64_t address;
  bool valid;
  uint8_t id;
  uint8_t len;   // beats - 1
  uint8_t size;  // log2 of the bytes in a beat
  uint8_t burst;
} sy_axi_request;

// A burst covers the bytes from its address up to this one.
static inline uint64_t sy_axi_end(const sy_axi_request *request) {
  return ((request->address >> request->size) + request->len + 1) << request->size;
}

// Where the beat that starts at `address` ends.
static inline uint64_t sy_axi_beat_end(uint64_t address, uint8_t size) {
  return ((address >> size) + 1) << size;
}

typedef struct {
  sy_axi_request ar, aw;
  bool rready, wvalid, wlast, bready, irq;
  struct {
    bool awready, wready, bvalid, arready, rvalid;
    uint8_t bresp, rresp;
    uint32_t rdata;
  } lite;
  // These point into the simulator, to save a copy.
  const uint8_t *wdata, *wstrb, *probe;
} sy_chip_outputs;

typedef struct {
  bool rst_n;
  bool arready, rvalid, rlast, awready, wready, bvalid;
  uint8_t rid, rresp, bid, bresp;
  struct {
    bool awvalid, wvalid, bready, arvalid, rready;
    uint8_t wstrb;
    uint16_t address;
    uint32_t wdata;
  } lite;
  uint8_t *rdata;
} sy_chip_inputs;

// What linked_systole adds: a bit or a beat for each port.
typedef struct {
  struct {
    uint8_t tx_valid, credit;
    bool wait;
    const uint8_t *tx_data;
  } out;
  struct {
    uint8_t tx_ready, rx_valid, credit;
    uint8_t *rx_data;
  } in;
} sy_link_pins;

typedef struct {
  sy_chip_outputs out;
  sy_chip_inputs in;
  sy_link_pins link;
} sy_pins;

// The ports that are not wide: X(port, member) for an output, X(port, member, bits) for an input.
#define SY_CHIP_OUTPUTS(X)          \
  X(irq_o, irq)                     \
  X(m_axi_arvalid_o, ar.valid)      \
  X(m_axi_arid_o, ar.id)            \
  X(m_axi_araddr_o, ar.address)     \
  X(m_axi_arlen_o, ar.len)          \
  X(m_axi_arsize_o, ar.size)        \
  X(m_axi_arburst_o, ar.burst)      \
  X(m_axi_rready_o, rready)         \
  X(m_axi_awvalid_o, aw.valid)      \
  X(m_axi_awid_o, aw.id)            \
  X(m_axi_awaddr_o, aw.address)     \
  X(m_axi_awlen_o, aw.len)          \
  X(m_axi_awsize_o, aw.size)        \
  X(m_axi_awburst_o, aw.burst)      \
  X(m_axi_wvalid_o, wvalid)         \
  X(m_axi_wlast_o, wlast)           \
  X(m_axi_bready_o, bready)         \
  X(s_axil_awready_o, lite.awready) \
  X(s_axil_wready_o, lite.wready)   \
  X(s_axil_bvalid_o, lite.bvalid)   \
  X(s_axil_bresp_o, lite.bresp)     \
  X(s_axil_arready_o, lite.arready) \
  X(s_axil_rvalid_o, lite.rvalid)   \
  X(s_axil_rdata_o, lite.rdata)     \
  X(s_axil_rresp_o, lite.rresp)

#define SY_CHIP_INPUTS(X)              \
  X(rst_ni, rst_n, 1)                  \
  X(m_axi_arready_i, arready, 1)       \
  X(m_axi_rvalid_i, rvalid, 1)         \
  X(m_axi_rid_i, rid, 1)               \
  X(m_axi_rresp_i, rresp, 2)           \
  X(m_axi_rlast_i, rlast, 1)           \
  X(m_axi_awready_i, awready, 1)       \
  X(m_axi_wready_i, wready, 1)         \
  X(m_axi_bvalid_i, bvalid, 1)         \
  X(m_axi_bid_i, bid, 1)               \
  X(m_axi_bresp_i, bresp, 2)           \
  X(s_axil_awvalid_i, lite.awvalid, 1) \
  X(s_axil_awaddr_i, lite.address, 12) \
  X(s_axil_wvalid_i, lite.wvalid, 1)   \
  X(s_axil_wdata_i, lite.wdata, 32)    \
  X(s_axil_wstrb_i, lite.wstrb, 4)     \
  X(s_axil_bready_i, lite.bready, 1)   \
  X(s_axil_arvalid_i, lite.arvalid, 1) \
  X(s_axil_araddr_i, lite.address, 12) \
  X(s_axil_rready_i, lite.rready, 1)

#define SY_LINK_OUTPUTS(X) \
  X(link_tx_valid_o, tx_valid) X(link_credit_o, credit) X(link_wait_o, wait)
#define SY_LINK_INPUTS(X) \
  X(link_tx_ready_i, tx_ready) X(link_rx_valid_i, rx_valid) X(link_credit_i, credit)

// Bit `lane` of a write beat's strobes.
static inline bool sy_strobed(const uint8_t *strobes, unsigned lane) {
  return strobes[lane / 8] >> lane % 8 & 1;
}

#endif
