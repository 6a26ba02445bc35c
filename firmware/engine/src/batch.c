#include "batch.h"

#include "model.h"
#include "port.h"

void oido_batch_begin(oido_batch *batch, const oido_matrix *matrix) {
  batch->count = 0;
  batch->stride = matrix->columns;
}

void oido_batch_add(oido_batch *batch, const float *row) {
  int8_t *codes = batch->codes + batch->count * batch->stride;
  batch->scales[batch->count++] = oido_quantize(row, codes, batch->stride);
}

void oido_batch_embed(oido_batch *batch, const oido_embedding *embedding, uint32_t piece) {
  memcpy(batch->codes + batch->count * batch->stride, embedding->codes + piece * embedding->width,
         embedding->width);
  batch->scales[batch->count++] = embedding->scales[piece];
}

void oido_batch_product(oido_batch *batch, const oido_matrix *matrix, float *out,
                        uint32_t out_stride, bool add) {
  oido_frames frames = {batch->codes, batch->scales, batch->stride, batch->count};
  oido_preloader preloader = {.wanted = oido_matrix_span(matrix)};
  oido_matrix_product(matrix, &frames, out, out_stride, add, batch->sums, &preloader);
  oido_port_preload(NULL, 0);
}

void oido_sigmoid(const oido_piece *curves, float *row, uint32_t count) {
  oido_apply_curve(curves + OIDO_CURVE_SIGMOID * OIDO_CURVE_PIECES, row, count);
}

void oido_tanh(const oido_piece *curves, float *row, uint32_t count) {
  oido_add(row, row, 1, row, count);
  oido_sigmoid(curves, row, count);
  for (uint32_t i = 0; i < count; i++) row[i] = row[i] + row[i] - 1;
}
