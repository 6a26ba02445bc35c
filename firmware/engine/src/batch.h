// A few rows that are multiplied together. The decoder's products wait on memory, so each further
// row is nearly free.
#ifndef OIDO_BATCH_H
#define OIDO_BATCH_H

#include "rows.h"
#include "subwords.h"

#define OIDO_BATCH_ROWS 8u

typedef struct {
  int64_t sums[(OIDO_BATCH_ROWS + 1) * OIDO_BLOCK_ROWS];
  float scales[OIDO_BATCH_ROWS];
  uint32_t count;
  uint32_t stride;
  _Alignas(OIDO_ALIGNMENT) int8_t codes[];  // one row more than the most
} oido_batch;

static inline uint32_t oido_batch_bytes(uint32_t widest) {
  return (uint32_t)sizeof(oido_batch) + (OIDO_BATCH_ROWS + 1) * widest;
}

// Empties the batch, to gather rows for `matrix`.
void oido_batch_begin(oido_batch *batch, const oido_matrix *matrix);

void oido_batch_add(oido_batch *batch, const float *row);
void oido_batch_embed(oido_batch *batch, const oido_embedding *embedding, uint32_t piece);

void oido_batch_product(oido_batch *batch, const oido_matrix *matrix, float *out,
                        uint32_t out_stride, bool add);

// In place. `curves` are the model's.
void oido_sigmoid(const oido_piece *curves, float *row, uint32_t count);
void oido_tanh(const oido_piece *curves, float *row, uint32_t count);

#endif
