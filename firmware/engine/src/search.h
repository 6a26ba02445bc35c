// A Viterbi beam search over CTC outputs, through the grammar and the open vocabulary side by side.
#ifndef OIDO_SEARCH_H
#define OIDO_SEARCH_H

#include "beam.h"
#include "graph.h"
#include "history.h"
#include "vocabulary.h"

// Among a token's ending flags: its first sounds were said before the audio began.
#define OIDO_CLIPPED 128

typedef union {
  oido_beam_scratch beam;
  uint16_t marks[OIDO_HISTORY_ENTRIES];
} oido_search_scratch;

typedef struct {
  const oido_vocabulary *vocabulary;
  const oido_graph *graph;  // or NULL
  oido_beam beam;
  oido_history history;
  // Of each unit in the latest frame, above the likeliest. So a hypothesis's acoustic cost is its
  // distance from the best string of units, whatever they spell.
  int32_t costs[OIDO_MAX_UNITS];
  int32_t silence_cost;  // of taking every frame so far as blank
} oido_search;

void oido_search_start(oido_search *search, const oido_vocabulary *vocabulary,
                       const oido_graph *graph);

// Before the first frame, if the audio begins in the middle of a sound.
void oido_search_allow_clipping(oido_search *search);

void oido_search_frame(oido_search *search, const float *logits, uint32_t units,
                       oido_search_scratch *scratch);

#endif
