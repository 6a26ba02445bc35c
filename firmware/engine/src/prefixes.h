// CTC prefix beam search, with the language model's scores added.
#ifndef OIDO_PREFIXES_H
#define OIDO_PREFIXES_H

#include "arena.h"
#include "language.h"
#include "transcript.h"

// What belongs to a string of pieces, however it is aligned.
typedef struct {
  oido_context context;
  uint32_t hash;
  uint32_t parent_hash;  // of all its pieces but the last
  float prior;           // the language model's weighted score, and the bonuses
  oido_transcript transcript;
} oido_spelled;

// Log-probabilities are relative to the best path's.
typedef struct {
  oido_spelled *spelled;
  float blank;     // of the alignments that end with a blank
  float sounding;  // of the others
} oido_prefix_score;

typedef struct {
  oido_spelled *pool;                      // twice as many as there are beams
  oido_prefix_score beam[OIDO_MAX_BEAMS];  // the best first
  uint32_t count;
} oido_prefixes;

void oido_prefixes_place(oido_prefixes *prefixes, const oido_subwords *subwords, oido_arena *large);

void oido_prefixes_start(oido_prefixes *prefixes, const oido_subwords *subwords);

// `scratch` has oido_language_floats() for each beam. Returns whether the language model ran.
bool oido_prefixes_frame(oido_prefixes *prefixes, const oido_subwords *subwords,
                         const oido_piece *curves, const oido_shortlist *shortlist,
                         oido_batch *batch, float *scratch);

#endif
