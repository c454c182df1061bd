// Refuses an adapter that lacks a key, contradicts itself, or has a key that would do nothing.
#include "base/integers.h"
#include "harness/check_array/adapter/adapter.h"

static sy_status check_required(const sy_adapter *adapter, sy_section section, sy_error *error) {
  for (sy_key key = 0; key < SY_KEYS; key++) {
    const sy_adapter_key *row = &sy_adapter_keys[key];
    // What stays in the array has no usual way in or out.
    const bool required =
        row->required || (sy_adapter_is_os(adapter) ? key == SY_KEY_UNLOAD
                                                    : key == SY_KEY_LOAD && section == SY_WEIGHTS);
    if (!required || !sy_section_takes(section, key) || sy_adapter_has(adapter, section, key))
      continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s: [%s] lacks `%s = %s`", adapter->path,
                   sy_section_names[section], row->option.name,
                   row->option.form ? row->option.form : "...");
  }
  return SY_OK;
}

static sy_status check_companions(const sy_adapter *adapter, sy_section section, sy_error *error) {
  static const sy_key pairs[][2] = {
      {SY_KEY_RESET, SY_KEY_RESET_LEVEL},   {SY_KEY_RESET_LEVEL, SY_KEY_RESET},
      {SY_KEY_READY, SY_KEY_VALID},         {SY_KEY_ADDRESS_CODE, SY_KEY_ADDRESS},
      {SY_KEY_COMMIT_DELAY, SY_KEY_COMMIT}, {SY_KEY_START_WHEN, SY_KEY_START},
      {SY_KEY_HOLD, SY_KEY_READY},
  };
  for (size_t i = 0; i < SY_LENGTH(pairs); i++) {
    if (!sy_adapter_has(adapter, section, pairs[i][0])) continue;
    if (sy_adapter_has(adapter, section, pairs[i][1])) continue;
    const sy_option *missing = &sy_adapter_keys[pairs[i][1]].option;
    sy_fail(error, SY_ERROR_INPUT, "it needs `%s = %s` in the same section", missing->name,
            missing->form ? missing->form : "PORT");
    return sy_adapter_blame(adapter, section, pairs[i][0], error);
  }
  return SY_OK;
}

typedef struct {
  bool broken;
  sy_section section;
  sy_key key;  // to blame
  const char *cause;
} rule;

static sy_status apply(const sy_adapter *adapter, const rule *rules, size_t count,
                       sy_error *error) {
  for (const rule *r = rules; r < rules + count; r++) {
    if (!r->broken) continue;
    sy_fail(error, SY_ERROR_INPUT, "%s", r->cause);
    return sy_adapter_blame(adapter, r->section, r->key, error);
  }
  return SY_OK;
}

#define HAS(section, key) sy_adapter_has(adapter, section, SY_KEY_##key)
#define GET(section, key) sy_adapter_get(adapter, section, SY_KEY_##key)

// Two lengths in a row stand for all, since what divides both lines divides their difference.
static sy_status check_lanes(const sy_adapter *adapter, sy_section s, sy_error *error) {
  const sy_framing one = sy_adapter_framing(adapter, s, adapter->shortest);
  const sy_framing next =
      sy_adapter_framing(adapter, s, (int)sy_min(adapter->shortest + 1, adapter->longest));
  const rule rules[] = {
      {one.lanes != next.lanes, s, s == SY_SUMS ? SY_KEY_UNLOAD : SY_KEY_LOAD,
       "the port's width would follow the tile's length: set `length = N` in [array], or `lanes`"},
      {one.line % one.lanes != 0 || next.line % next.lanes != 0, s, SY_KEY_LANES,
       "it must divide each row, column or matrix that crosses the port, at every `length`"},
      {one.whole && !HAS(s, LANES) && HAS(s, ADDRESS), s, SY_KEY_ADDRESS,
       "a whole matrix in one beat has none"},
      {one.whole && !HAS(s, LANES) && GET(s, SKEW) != 0, s, SY_KEY_SKEW,
       "a whole matrix in one beat has none"},
      {s != SY_WEIGHTS && sy_adapter_is_rowwise(adapter) &&
           (one.whole || one.by_column || one.backward),
       s, s == SY_SUMS ? SY_KEY_UNLOAD : SY_KEY_LOAD,
       "rows stream through a weight-stationary array in order. For another order, or whole "
       "matrices, set `dataflow = os` in [array]"},
  };
  return apply(adapter, rules, SY_LENGTH(rules), error);
}

static sy_status check_stream(const sy_adapter *adapter, sy_section s, sy_error *error) {
  const bool memory = GET(s, MEMORY), sums = s == SY_SUMS;
  const bool delayed = sums ? !HAS(s, VALID) && !sy_adapter_is_timed(adapter) : memory;
  const rule rules[] = {
      {!sums && GET(s, BITS) > SY_MOST_OPERAND_BITS, s, SY_KEY_BITS,
       "an operand has 16 bits at most. For wider lanes, set `lane_bits`"},
      {HAS(s, LANE_BITS) && GET(s, LANE_BITS) < GET(s, BITS), s, SY_KEY_LANE_BITS,
       "it is less than `bits`"},
      {HAS(s, READY) && GET(s, SKEW) != 0, s, SY_KEY_SKEW,
       "a stream with `ready` moves whole rows, so its skew must be 0"},
      {memory && !HAS(s, ADDRESS), s, SY_KEY_MEMORY, "it needs `address = PORT`"},
      {memory && HAS(s, READY), s, SY_KEY_READY, "a memory has none"},
      {memory && HAS(s, LAST), s, SY_KEY_LAST, "a memory has none"},
      {memory && HAS(s, READ), s, SY_KEY_READ, "the array writes this memory"},
      {memory && GET(s, ADDRESS_CODE) != SY_ADDRESS_BINARY, s, SY_KEY_ADDRESS_CODE,
       "a memory's address is binary"},
      {memory && !sums && !HAS(SY_ARRAY_SECTION, START) && !HAS(SY_ARRAY_SECTION, CLEAR), s,
       SY_KEY_MEMORY, "it needs `start` or `clear` in [array], to say that the memory is filled"},
      {HAS(s, READ_LATENCY) && !delayed, s, SY_KEY_READ_LATENCY,
       sums ? "it is for sums that follow `read`, `address` or `done`, and have no `valid`"
            : "it needs `memory = yes`"},
  };
  SY_TRY(apply(adapter, rules, SY_LENGTH(rules), error));
  return check_lanes(adapter, s, error);
}

static sy_status check_weights(const sy_adapter *adapter, sy_error *error) {
  const sy_section s = SY_WEIGHTS, array = SY_ARRAY_SECTION;
  const bool os = sy_adapter_is_os(adapter), overlap = GET(s, OVERLAP);
  const bool loads = HAS(s, VALID) || GET(s, MEMORY) || GET(s, ADDRESS_CODE) == SY_ADDRESS_ONE_HOT;
  const bool has_steps = HAS(array, CLEAR) || HAS(array, START) || HAS(array, DONE) ||
                         HAS(array, LENGTH_PORT) || HAS(s, COMMIT) || GET(array, PAUSE) > 0 ||
                         GET(array, FIRST) != SY_FIRST_BOTH || GET(SY_SUMS, MEMORY);
  const rule rules[] = {
      {!os && !loads && sy_adapter_beats(adapter, s) > 1, s, SY_KEY_LOAD,
       "a load in several cycles needs `valid = PORT`, the signal that loads"},
      {!os && HAS(array, FIRST), array, SY_KEY_FIRST, "it needs `dataflow = os`"},
      {os && HAS(s, SETTLE), s, SY_KEY_SETTLE,
       "it is for weights that stay. `pause` in [array] waits between tiles"},
      {!os && overlap && !HAS(s, COMMIT), s, SY_KEY_OVERLAP, "it needs `commit = PORT`"},
      {overlap && GET(s, MEMORY), s, SY_KEY_OVERLAP, "a memory holds one tile"},
      {os && overlap && (has_steps || !HAS(SY_SUMS, VALID)), s, SY_KEY_OVERLAP,
       "tiles can follow each other at once only if the sums stream out under a `valid`, and there "
       "is no clear, start, done, commit, length_port, pause or first"},
  };
  return apply(adapter, rules, SY_LENGTH(rules), error);
}

static sy_status check_sums(const sy_adapter *adapter, sy_error *error) {
  const sy_section s = SY_SUMS;
  const sy_framing sums = sy_adapter_framing(adapter, s, 1);
  const sy_framing activations = sy_adapter_framing(adapter, SY_ACTIVATIONS, 1);
  const bool rowwise = sy_adapter_is_rowwise(adapter);
  const rule rules[] = {
      {rowwise && HAS(s, VALID) && !HAS(SY_ACTIVATIONS, VALID), s, SY_KEY_VALID,
       "it needs a `valid` in [activations]"},
      {rowwise && !HAS(s, VALID) && sums.beats > activations.beats, s, SY_KEY_LANES,
       "sums that take longer than their activations need `valid = PORT`"},
      {GET(s, MEMORY) && !HAS(s, VALID), s, SY_KEY_MEMORY,
       "it needs `valid = PORT`, the write enable"},
      {GET(s, MEMORY) && GET(s, SKEW) != 0, s, SY_KEY_SKEW, "a memory takes whole words"},
      {sy_adapter_reads_sums(adapter) && HAS(s, VALID), s, SY_KEY_VALID,
       "sums that the bench reads, by `read` or `address`, have none. If the array drives the "
       "address, set `memory = yes`"},
      {HAS(s, LAST) && !HAS(s, VALID), s, SY_KEY_LAST, "it needs `valid = PORT`"},
  };
  return apply(adapter, rules, SY_LENGTH(rules), error);
}

sy_status sy_adapter_check(const sy_adapter *adapter, sy_error *error) {
  SY_TRY(check_required(adapter, SY_ARRAY_SECTION, error));
  SY_TRY(check_companions(adapter, SY_ARRAY_SECTION, error));
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) {
    SY_TRY(check_required(adapter, stream, error));
    SY_TRY(check_companions(adapter, stream, error));
    SY_TRY(check_stream(adapter, stream, error));
  }
  SY_TRY(check_sums(adapter, error));
  return check_weights(adapter, error);
}
