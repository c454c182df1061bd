// The parts of attention's lowering: projecting heads, and the work on one head.
#ifndef SY_HARNESS_COMPILER_LOWER_HEADS_H
#define SY_HARNESS_COMPILER_LOWER_HEADS_H

#include "harness/compiler/lower/lowering.h"

// The keys and values of some tokens.
typedef struct {
  sy_slice keys, values;  // int8 [tokens x kv width]
  sy_slice key_peaks;     // int32 [kv heads x tokens]; none for latents, which have one scale
  sy_slice low_values;    // none, unless they are split
} sy_kv_slices;

static inline sy_kv_slices sy_kv_tokens(sy_kv_slices kv, int64_t first, int64_t count) {
  return (sy_kv_slices){sy_rows_of(kv.keys, first, count), sy_rows_of(kv.values, first, count),
                        sy_cols_of(kv.key_peaks, first, count),
                        sy_rows_of(kv.low_values, first, kv.low_values.rows > 0 ? count : 0)};
}

// An attention, or the filling of its cache, for the rows that are being lowered.
typedef struct {
  sy_lowering *l;
  sy_builder *b;
  const sy_operator *op;
  sy_value in[SY_MAX_OPERANDS];  // by sy_attention_operand
  sy_pass pass;  // of the band: its sequences, its tokens of each, and the tokens before those
  int64_t first_sequence;
  int64_t width, value_width;            // of a head
  sy_slice key_offsets, cosines, sines;  // the last two for the rows of the band
  sy_affine_slices affines[2];           // of the queries' and the keys' norm by heads, or join
  sy_slice shared_key;                   // of latent attention, turned
  sy_slice by_distance;                  // [heads * the pass's tokens x its context]
  sy_slice numbers;  // of tokens, which draw a window's edge; none if no band has one
  sy_affine_slices smooth;
  sy_slice context;
  sy_reduced context_peaks;  // none, unless they are found as the heads are written
} sy_heads;

// Finds the cosines and sines by which a RoPE turns these rows.
void sy_prepare_rope(sy_heads *a, sy_value rope, sy_range rows);

// Declares what RoPE and the norms by heads need.
void sy_prepare_projections(sy_heads *a, sy_range rows);
// Projects queries or keys into new int32 rows, which are normalized but not turned. Unless `peaks`
// is none, it gets their peaks.
sy_slice sy_project_wide(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                         sy_slice peaks);
// Makes int8 queries or keys, with a row of out.peaks for each head.
void sy_project_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                      sy_peaked out);
void sy_project_kv(const sy_heads *a, sy_range heads, sy_kv_slices out);
// Turns rows that are one head each, and adds the offsets if there are any.
sy_slice sy_turn_heads(const sy_heads *a, sy_slice heads, sy_term cosines, sy_term sines,
                       sy_slice offsets);
// Makes them int8, and unless they have their peaks, finds those first.
void sy_quantize_heads(const sy_heads *a, sy_peaked heads, bool has_peaks, sy_slice out);
// Turns one row of sy_project_wide's queries, and makes each head an int8 row.
sy_peaked sy_queries_as_rows(const sy_heads *a, sy_slice wide, int64_t row);

// Latent attention. This turns the shared key, and adds it and the latent to the cache, if any.
void sy_prepare_latent(sy_heads *a, sy_range rows);
// Without a past it goes on as any attention, with this in place of sy_project_heads.
void sy_join_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads, sy_peaked out);
// With a past, this is all the rest.
void sy_attend_latents(const sy_heads *a);

// Declares what a window and the distances need.
void sy_prepare_scores(sy_heads *a);

// Rows of queries: tokens of one head, or heads of one token. Both count from the first row's.
typedef struct {
  sy_peaked rows;
  int64_t position, head;
  bool rows_are_heads;
  sy_term factors, offsets;  // scale the result
  double score_factor;       // for keys without peaks: score = sum * the query's peak * this
} sy_queries;

// Attends to those of one head's keys and values that the queries can see.
void sy_attend_head(const sy_heads *a, const sy_queries *queries, sy_kv_slices kv, sy_slice out);

#endif
