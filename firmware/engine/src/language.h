// The language model of a subword model: one GRU layer over pieces.
#ifndef OIDO_LANGUAGE_H
#define OIDO_LANGUAGE_H

#include "batch.h"

// What the model makes of some pieces. Until it has read the last, `state` is that before it.
typedef struct {
  float *state;   // [hidden]
  float *logits;  // [the output's rows], of the piece to come
  float total;    // the logarithm of the sum of their exponentials
  uint16_t last;  // piece, or 0 at the start of a sentence
  bool read;
} oido_context;

// Floats of scratch for each context.
static inline uint32_t oido_language_floats(const oido_cell *cell) {
  return OIDO_MAX(4 * cell->recurrent.columns, cell->output.rows);
}

// Reads the last piece of each context, in one pass over the weights.
void oido_language_read(const oido_subwords *subwords, const oido_piece *curves,
                        oido_context *const *contexts, uint32_t count, oido_batch *batch,
                        float *scratch);

#endif
