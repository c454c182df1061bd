// A gather cuts every chip's columns into pieces alike. In each round a chip sends a piece each
// way, its own or one that it has received, and so a piece goes half way round in either direction.
#include "harness/compiler/schedule/loop_nest.h"

// A piece is worth its instructions if it takes this many cycles. Short ones let the next hop begin
// early, which matters unless a share takes much longer than a hop, and others fill the wires
// meanwhile.
enum { LEAST_PIECE_CYCLES = 12, PIECES_OF_LONG_SHARE = 8, MOST_IN_GROUP = 48 };
enum { ROUND_WORDS = 16 };  // of the program, for its four transfers

typedef struct {
  sy_mover *mover;
  sy_loop_nest *nest;
  sy_rect bytes;                    // of the block, in its tensor
  int64_t piece_rows, piece_bytes;  // the latter in a row
  int64_t across;                   // pieces in the widest share's row
  int64_t first, count;             // the group of pieces that is on its way
  int64_t sends[2][MOST_IN_GROUP];  // by port and turn: the store that was last in it
} moving;

static int64_t wire_cycles(const sy_target *target, sy_rect rect) {
  return sy_link_cycles(target,
                        sy_height(rect) * sy_round_up(sy_width(rect), target->geometry.bus_bytes));
}

// The link's own order is that of beats, so both ends must have the same rows.
static void transfer(const moving *m, sy_link_port port, bool sends, sy_rect rect, int64_t sender) {
  sy_mover *mover = m->mover;
  const sy_target *target = mover->target;
  const sy_stream stream = sends ? SY_STREAM_STORE : SY_STREAM_LOAD;
  const int64_t rows = sy_height(rect), bus = target->geometry.bus_bytes;
  sy_task task = {.op = m->nest->kernel->op, .piece_count = 1};
  task.pieces[0] = (sy_piece){m->nest->operands.items[0].original, rect, sends, !sends,
                              .buffer = m->nest->buffers[0]};
  sy_mover_load(mover, &task);
  sy_link_order link_order = mover->last_link;
  link_order.store = sends ? mover->last_sends[port].store : sender;
  link_order.cycles = sends ? mover->last_sends[port].cycles
                            : wire_cycles(target, rect) + target->machine->link.latency;
  sy_emitter_order_link(mover->emitter, link_order);
  sy_emitter_add(mover->emitter, stream, task.op, &task.after,
                 rows * sy_ceil_div(sy_width(rect), bus))
      ->transfer = (sy_transfer){.dram = sy_link_address(port),
                                 .rows = rows,
                                 .dram_pitch = rows > 1 ? sy_round_up(sy_width(rect), bus) : 0,
                                 .sram = task.pieces[0].address,
                                 .sram_pitch = rows > 1 ? task.pieces[0].pitch : 0,
                                 .bytes = sy_width(rect),
                                 .traffic = SY_TRAFFIC_ACTIVATIONS};
  const int64_t count = sy_emitter_count(mover->emitter, stream);
  mover->last_link = (sy_link_order){.stream = stream, .count = count};
  if (sends) mover->last_sends[port].store = count;
  if (sends) mover->last_sends[port].cycles = wire_cycles(target, rect);
  sy_mover_store(mover, &task, stream);
  sy_depend_on_all(&m->nest->done, &task.done);
}

static sy_rect share_of(const moving *m, int64_t chip) {
  const sy_kernel_graph *graph = m->mover->graph;
  const int64_t *bound = graph->bounds.items + m->nest->kernel->move.first_bound +
                         (chip + graph->ring.size) % graph->ring.size;
  const int64_t element = m->nest->operands.items[0].bits / 8;
  return (sy_rect){m->bytes.top, m->bytes.left + bound[0] * element, m->bytes.bottom,
                   m->bytes.left + bound[1] * element};
}

// Sends or receives both ways. The two take a group's pieces in opposite orders, and in an even
// ring each brings the first half of its own to the far chip.
static void take_round(moving *m, int64_t hop, int64_t turn, bool sends) {
  const sy_ring_place ring = m->mover->graph->ring;
  for (sy_link_port way = SY_PORT_LEFT; way <= SY_PORT_RIGHT; way++) {
    const bool left = way == SY_PORT_LEFT, goes_far = turn < (m->count + !left) / 2;
    if (hop >= (ring.size - 1 + goes_far) / 2) continue;
    const int64_t behind = hop + !sends, piece = m->first + (left ? m->count - 1 - turn : turn);
    sy_rect rect = share_of(m, ring.place + (left ? behind : -behind));
    rect.top += piece / m->across * m->piece_rows;
    rect.left += piece % m->across * m->piece_bytes;
    rect.bottom = sy_min(rect.bottom, rect.top + m->piece_rows);
    rect.right = sy_min(rect.right, rect.left + m->piece_bytes);
    if (sy_width(rect) > 0) transfer(m, sends ? way : way ^ 1, sends, rect, m->sends[way][turn]);
    if (sends) m->sends[way][turn] = m->mover->last_sends[way].store;
  }
}

// Returns the number of pieces in the widest share.
static int64_t cut_pieces(moving *m) {
  const sy_target *target = m->mover->target;
  const sy_link_timing *link = &target->machine->link;
  const int64_t bus = target->geometry.bus_bytes, rows = sy_height(m->bytes);
  const int64_t chips = m->mover->graph->ring.size;
  int64_t widest = 0, senders = 0;
  for (int64_t chip = 0; chip < chips; chip++) {
    widest = sy_max(widest, sy_round_up(sy_width(share_of(m, chip)), bus));
    senders += sy_width(share_of(m, chip)) > 0;
  }
  const int64_t most = sy_link_piece_bytes(target);
  const bool is_long =
      2 * senders > chips && sy_link_cycles(target, rows * widest) > 2 * link->latency;
  const int64_t cycles =
      sy_max(LEAST_PIECE_CYCLES, sy_whole_cycles((double)ROUND_WORDS * target->word_cycles));
  const int64_t count = is_long ? PIECES_OF_LONG_SHARE : MOST_IN_GROUP;
  const int64_t least = cycles * link->bytes / sy_max(link->cycles, 1);
  const int64_t wanted =
      sy_clamp(sy_max(sy_round_up(sy_ceil_div(rows * widest, count), bus), least), bus, most);
  m->across = sy_ceil_div(widest, wanted / bus * bus);
  if (rows < count) m->across = sy_clamp(count / rows, sy_ceil_div(widest, most), m->across);
  m->piece_bytes = sy_round_up(sy_ceil_div(widest, m->across), bus);
  const int64_t pitch = sy_max(sy_sram_pitch(target, m->piece_bytes, false), m->piece_bytes);
  m->piece_rows = sy_clamp(sy_min(sy_ceil_div(wanted, m->piece_bytes), most / pitch), 1, rows);
  if (m->across > 1) m->piece_rows = 1;
  return sy_ceil_div(rows, m->piece_rows) * m->across;
}

// A chip receives a piece just before it sends that on, and so has sent the group's others first.
static void gather(moving *m) {
  const int64_t pieces = cut_pieces(m), hops = m->mover->graph->ring.size / 2;
  const int64_t room = SY_PIECES_IN_FLIGHT * sy_link_piece_bytes(m->mover->target);
  const int64_t most = sy_min(room / (m->piece_rows * m->piece_bytes), MOST_IN_GROUP);
  for (m->first = 0; m->first < pieces; m->first += m->count) {
    m->count = sy_min(most, pieces - m->first);
    for (int64_t hop = 0; hop <= hops; hop++) {
      for (int64_t turn = 0; turn < m->count; turn++) {
        if (hop > 0) take_round(m, hop - 1, turn, false);
        take_round(m, hop, turn, true);
      }
    }
  }
}

void sy_add_move(sy_mover *mover, sy_loop_nest *nest, sy_rect block) {
  const sy_move *move = &nest->kernel->move;
  moving m = {mover, nest, .bytes = sy_operand_bytes(&nest->operands.items[0], block, 0, 0)};
  if (move->kind == SY_MOVE_GATHER) {
    gather(&m);
    return;
  }
  for (sy_rect piece = m.bytes; piece.left < m.bytes.right; piece.left = piece.right) {
    piece.right = sy_min(piece.left + move->piece_bytes, m.bytes.right);
    transfer(&m, move->port, move->kind == SY_MOVE_SEND, piece, 0);
  }
}
