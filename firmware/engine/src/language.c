#include "language.h"

#include "maths.h"
#include "model.h"

// `gates` holds the input's candidate, the reset and update gates, and the state's candidate.
static void update(const oido_piece *curves, float *gates, float *state, uint32_t hidden) {
  float *candidate = gates, *reset = gates + hidden, *keep = gates + 2 * hidden;
  oido_sigmoid(curves, reset, 2 * hidden);
  oido_multiply_add(reset, gates + 3 * hidden, candidate, hidden);
  oido_tanh(curves, candidate, hidden);
  for (uint32_t i = 0; i < hidden; i++) reset[i] = state[i] - candidate[i];
  oido_multiply_add(keep, reset, candidate, hidden);
  memcpy(state, candidate, hidden * sizeof *state);
}

// Spoils the logits, which have room for `count` rounded up to a multiple of 16.
static float log_total(const oido_piece *curves, float *logits, uint32_t count) {
  for (; count % OIDO_BLOCK_ROWS; count++) logits[count] = logits[0] - 100;
  float peak = oido_largest(logits, count);
  const oido_piece *curve = curves + OIDO_CURVE_EXP * OIDO_CURVE_PIECES;
  return peak + oido_log(oido_exponentiate(curve, logits, count));
}

void oido_language_read(const oido_subwords *subwords, const oido_piece *curves,
                        oido_context *const *contexts, uint32_t count, oido_batch *batch,
                        float *scratch) {
  const oido_cell *cell = &subwords->cell;
  uint32_t hidden = cell->recurrent.columns, stride = oido_language_floats(cell);
  oido_batch_begin(batch, &cell->input);
  for (uint32_t i = 0; i < count; i++) {
    oido_batch_embed(batch, &cell->embedding, contexts[i]->last);
    memset(scratch + i * stride + 3 * hidden, 0, hidden * sizeof *scratch);
  }
  oido_batch_product(batch, &cell->input, scratch, stride, false);

  oido_batch_begin(batch, &cell->recurrent);
  for (uint32_t i = 0; i < count; i++) oido_batch_add(batch, contexts[i]->state);
  oido_batch_product(batch, &cell->recurrent, scratch + hidden, stride, true);

  oido_batch_begin(batch, &cell->output);
  for (uint32_t i = 0; i < count; i++) {
    update(curves, scratch + i * stride, contexts[i]->state, hidden);
    oido_batch_add(batch, contexts[i]->state);
  }
  oido_batch_product(batch, &cell->output, scratch, stride, false);

  for (uint32_t i = 0; i < count; i++) {
    memcpy(contexts[i]->logits, scratch + i * stride, cell->output.rows * sizeof *scratch);
    contexts[i]->total = log_total(curves, scratch + i * stride, subwords->pieces.count);
    contexts[i]->read = true;
  }
}
