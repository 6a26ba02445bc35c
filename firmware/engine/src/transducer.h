// A transducer's predictor and joint network.
#ifndef OIDO_TRANSDUCER_H
#define OIDO_TRANSDUCER_H

#include "arena.h"
#include "batch.h"

typedef struct {
  float *state;       // [hidden]
  float *memory;      // [hidden]
  float *prediction;  // [joint]
  uint32_t last;      // piece, or 0 at the start of a sentence
  bool read;          // whether the three have taken it in
} oido_predictor;

void oido_predictor_place(oido_predictor *predictor, const oido_cell *cell, oido_arena *large);

void oido_predictor_start(oido_predictor *predictor, const oido_cell *cell);

static inline uint32_t oido_transducer_floats(const oido_cell *cell) {
  return OIDO_MAX(cell->recurrent.rows, cell->output.rows);
}

// The logits of some frames, as they would be if none of the frames emitted. `encoded` has been
// through `from_encoder`, and `scratch` has oido_transducer_floats().
void oido_transducer_score(oido_predictor *predictor, const oido_subwords *subwords,
                           const oido_piece *curves, const float *encoded, uint32_t frames,
                           float *logits, oido_batch *batch, float *scratch);

#endif
