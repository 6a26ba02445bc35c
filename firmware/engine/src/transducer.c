#include "transducer.h"

void oido_predictor_place(oido_predictor *predictor, const oido_cell *cell, oido_arena *large) {
  predictor->state = oido_arena_take(large, cell->output.columns * sizeof(float));
  predictor->memory = oido_arena_take(large, cell->output.columns * sizeof(float));
  predictor->prediction = oido_arena_take(large, cell->output.rows * sizeof(float));
}

void oido_predictor_start(oido_predictor *predictor, const oido_cell *cell) {
  memset(predictor->state, 0, cell->output.columns * sizeof(float));
  memset(predictor->memory, 0, cell->output.columns * sizeof(float));
  predictor->last = 0;
  predictor->read = false;
}

static void apply(const oido_matrix *matrix, const float *row, float *out, bool add,
                  oido_batch *batch) {
  oido_batch_begin(batch, matrix);
  oido_batch_add(batch, row);
  oido_batch_product(batch, matrix, out, matrix->rows, add);
}

// One step of the LSTM.
static void read_last(oido_predictor *predictor, const oido_cell *cell, const oido_piece *curves,
                      oido_batch *batch, float *gates) {
  uint32_t hidden = cell->recurrent.columns;
  float *input = gates, *forget = gates + hidden;
  float *candidate = gates + 2 * hidden, *output = gates + 3 * hidden;
  oido_batch_begin(batch, &cell->input);
  oido_batch_embed(batch, &cell->embedding, predictor->last);
  oido_batch_product(batch, &cell->input, gates, 4 * hidden, false);
  apply(&cell->recurrent, predictor->state, gates, true, batch);
  oido_sigmoid(curves, input, 2 * hidden);
  oido_tanh(curves, candidate, hidden);
  oido_sigmoid(curves, output, hidden);
  oido_multiply(input, candidate, candidate, hidden);
  oido_multiply_add(forget, predictor->memory, candidate, hidden);
  memcpy(predictor->memory, candidate, hidden * sizeof(float));
  oido_tanh(curves, candidate, hidden);
  oido_multiply(output, candidate, predictor->state, hidden);
  apply(&cell->output, predictor->state, predictor->prediction, false, batch);
  predictor->read = true;
}

void oido_transducer_score(oido_predictor *predictor, const oido_subwords *subwords,
                           const oido_piece *curves, const float *encoded, uint32_t frames,
                           float *logits, oido_batch *batch, float *scratch) {
  if (!predictor->read) read_last(predictor, &subwords->cell, curves, batch, scratch);
  const oido_matrix *head = &subwords->head;
  oido_batch_begin(batch, head);
  for (uint32_t frame = 0; frame < frames; frame++, encoded += head->columns) {
    oido_add(encoded, predictor->prediction, 1, scratch, head->columns);
    oido_rectify(scratch, head->columns);
    oido_batch_add(batch, scratch);
  }
  oido_batch_product(batch, head, logits, head->rows, false);
}
