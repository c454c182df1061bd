// The window of the links and the sizes of their buffers, as golden/isa/links.h has them.
package link_pkg;
  localparam int Ports = 4;
  localparam int WindowBit = 47;  // of an address: set for a link, clear for DRAM
  localparam int PortBit = 44;  // and the next
  localparam int SendBytes = 8 * 1024;
  localparam int ReceiveBytes = 64 * 1024;
endpackage

// Where a burst goes.
typedef struct packed {
  logic       link;  // or else DRAM
  logic [1:0] port;
} systole_route_t;
