// The hypotheses of a search, and how those of the next frame are gathered and pruned.
#ifndef OIDO_BEAM_H
#define OIDO_BEAM_H

#include "base.h"

// Each lane is pruned on its own. A wildcard can explain anything, and would crowd out the rest;
// and what follows one has paid for its words, so the rest would crowd that out.
typedef enum {
  OIDO_LANE_FREE,
  OIDO_LANE_COMMAND,
  OIDO_LANE_WILDCARD,
  OIDO_LANE_AFTER_WILDCARD,
  OIDO_LANE_COUNT,
} oido_lane;

#define OIDO_BEAM_TOKENS 416u
#define OIDO_BEAM_CANDIDATES 672u
#define OIDO_BEAM_TABLE 1024u
#define OIDO_BEAM_BUCKETS 128u

#define OIDO_NO_COST (INT32_MAX / 2)

// Two hypotheses at the same place have the same future, so only the cheaper is kept. The meaning
// is part of the place, which is what keeps rivals alive.
typedef struct {
  uint32_t depth : 8;  // the phonemes or bytes of the current word so far
  uint32_t at : 24;    // a state of the graph, or the first of some branches of the vocabulary
  uint32_t back;       // the arc that called this list or wildcard, or OIDO_ABSENT
  uint32_t meaning;
  uint16_t detail;  // in the graph, the first arc that fits; in the vocabulary, the word state
  uint16_t unit;    // the last frame's
} oido_place;

typedef struct {
  oido_place place;
  int32_t cost;
  int32_t prior;  // the part of the cost that isn't acoustic
  uint32_t said;  // a hash of the words, but for a wildcard's
  uint16_t history;
  uint16_t called_at;  // the history when the current list began
  uint16_t end_arc;    // after the last arc that fits
  union {
    uint16_t advance;  // what the current word of the vocabulary has been charged so far
    uint16_t spelled;  // with pieces, a hash of the latest wildcard's
  };
  uint16_t units;  // the phonemes or bytes of the grammar's own words
  uint16_t burst;  // acoustic cost that has not yet leaked away
  uint16_t worst_burst;
  // The nearest that the edge of the beam has come. A rival any further behind may have been lost.
  uint16_t headroom;
  uint8_t phoneme;      // the latest to begin, or 0
  uint8_t idle_frames;  // since then
  uint8_t wildcard_words;
  uint8_t ending_flags;
  uint8_t lane;
  bool in_vocabulary;
} oido_token;

typedef struct {
  oido_token candidates[OIDO_BEAM_CANDIDATES];
  uint16_t table[OIDO_BEAM_TABLE];  // a candidate's index plus one
  uint16_t buckets[OIDO_LANE_COUNT][OIDO_BEAM_BUCKETS];
} oido_beam_scratch;

typedef struct {
  oido_token tokens[OIDO_BEAM_TOKENS];  // lane by lane, the cheapest first to a quarter of a nat
  uint32_t count;
  int32_t widths[OIDO_LANE_COUNT];  // narrower than the widest after a crowded frame
  const uint16_t *room;             // the most tokens that each lane may keep in the next
  bool has_words;
  // While a frame is being gathered:
  oido_beam_scratch *scratch;
  uint32_t candidate_count;
  int32_t best[OIDO_LANE_COUNT];
  int32_t limits[OIDO_LANE_COUNT];
} oido_beam;

// Free text `has_words` if it follows a vocabulary. Made of pieces, it has no use for more room.
void oido_beam_clear(oido_beam *beam, bool has_words);
void oido_beam_open(oido_beam *beam, oido_beam_scratch *scratch);
void oido_beam_offer(oido_beam *beam, const oido_token *token);
void oido_beam_close(oido_beam *beam);

static inline bool oido_beam_admits(const oido_beam *beam, uint32_t lane, int32_t cost) {
  return cost < beam->limits[lane];
}

static inline bool oido_follows_grammar(const oido_token *token) {
  return token->lane == OIDO_LANE_COMMAND || token->lane == OIDO_LANE_AFTER_WILDCARD;
}

#endif
