// A Viterbi beam search over CTC outputs, through the grammar and the open vocabulary side by side.
// A subword model's grammar spells its words in bytes, and a piece takes a hypothesis past several
// at once, so every way of cutting a word into pieces counts. Its open vocabulary is any pieces.
#ifndef OIDO_SEARCH_H
#define OIDO_SEARCH_H

#include "beam.h"
#include "graph.h"
#include "history.h"
#include "pieces.h"
#include "shortlist.h"
#include "vocabulary.h"

// Among a token's ending flags: its first sounds were said before the audio began.
#define OIDO_CLIPPED 128

typedef union {
  oido_beam_scratch beam;
  uint16_t marks[OIDO_HISTORY_ENTRIES];
} oido_search_scratch;

typedef struct {
  const oido_vocabulary *vocabulary;
  const oido_pieces *pieces;  // NULL if the units are phonemes
  const oido_graph *graph;    // or NULL
  oido_beam beam;
  oido_history history;
  // Of each unit in the latest frame, above the likeliest. So a hypothesis's acoustic cost is its
  // distance from the best string of units, whatever they spell.
  int16_t costs[OIDO_MAX_PIECES];
  int32_t silence_cost;  // of taking every frame so far as blank
  // While a frame of pieces is being searched:
  const oido_shortlist *shortlist;
  const uint8_t *floors;  // the cost of the cheapest piece at or below each node of their tree
} oido_search;

void oido_search_start(oido_search *search, const oido_vocabulary *vocabulary,
                       const oido_graph *graph);

// Before the first frame, if the audio begins in the middle of a sound.
void oido_search_allow_clipping(oido_search *search);

void oido_search_frame(oido_search *search, const float *logits, uint32_t units,
                       oido_search_scratch *scratch);

// The same for a subword model. `floors` is scratch of a byte for each node of the pieces' tree.
void oido_search_pieces(oido_search *search, const oido_shortlist *shortlist,
                        oido_search_scratch *scratch, uint8_t *floors);

#endif
