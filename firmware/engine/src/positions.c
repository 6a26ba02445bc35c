#include "positions.h"

#include "row_kernels.h"

oido_matrix oido_positions(const oido_module *module, const uint8_t *projected, uint32_t utterance,
                           uint32_t head) {
  const oido_attention *layer = &module->attention;
  oido_matrix first = layer->positions;
  if (layer->turns) {
    uint32_t rows = OIDO_ROUND_UP(2 * utterance - 1, OIDO_BLOCK_ROWS);
    first = (oido_matrix){projected, rows, layer->head_width, 8, false};
  }
  return first.rows ? oido_matrix_at(&first, head) : first;
}

// The distances that are projected at a time.
static uint32_t batch_of(const oido_module *module) { return module->in.frames / 2; }

void oido_add_position_needs(const oido_module *module, oido_needs *needs) {
  const oido_attention *layer = &module->attention;
  uint32_t batch = batch_of(module), rows = OIDO_ROUND_UP(2 * module->in.longest, OIDO_BLOCK_ROWS);
  uint32_t floats =
      OIDO_MAX((2 * batch + 1) * layer->from_sinusoids.rows, 2 * layer->from_sinusoids.columns);
  needs->work = OIDO_MAX(needs->work, floats * sizeof(float));
  needs->codes = OIDO_MAX(needs->codes, (batch + 2) * 2 * layer->from_sinusoids.columns);
  needs->state += layer->heads * rows * (2 * sizeof(float) + layer->head_width);
}

// `values` are every head's weights for one distance, and then their biases.
static void store(const oido_attention *layer, const oido_matrix *first, uint32_t row,
                  const float *values) {
  uint32_t width = layer->head_width, place = row % OIDO_BLOCK_ROWS;
  uint8_t *block = (uint8_t *)oido_matrix_rows(first, row - place, OIDO_BLOCK_ROWS).blocks;
  size_t head_bytes = (size_t)(oido_matrix_span(first).end - first->blocks);
  for (uint32_t head = 0; head < layer->heads; head++, block += head_bytes) {
    float *scales = (float *)block;
    int8_t *codes = (int8_t *)(scales + 2 * OIDO_BLOCK_ROWS) + place * width;
    scales[place] = oido_quantize(values + head * width, codes, width);
    scales[OIDO_BLOCK_ROWS + place] = values[layer->key.rows + head];
  }
}

// Opposite distances have the same cosines and opposite sines, so one projection serves both.
void oido_project_positions(oido_workspace *space, const oido_module *module, uint8_t *projected) {
  const oido_attention *layer = &module->attention;
  const oido_matrix *of_sines = &layer->from_sinusoids, of_cosines = oido_matrix_at(of_sines, 1);
  oido_matrix positions = oido_positions(module, projected, space->utterance, 0);
  uint32_t ahead = space->utterance - 1, distances = positions.rows - ahead;
  uint32_t batch = batch_of(module), rows = of_sines->rows, half = of_sines->columns;
  float *odd = space->work, *even = odd + batch * rows, *sum = even + batch * rows;
  oido_preloader preloader = {.wanted = {of_sines->blocks, oido_matrix_span(&of_cosines).end}};
  for (uint32_t first = 0; first < distances; first += batch) {
    oido_frames waves = {space->codes, space->scales, 2 * half, OIDO_MIN(batch, distances - first)};
    for (uint32_t i = 0; i < waves.count; i++) {
      oido_sinusoids(oido_curve_pieces(space, OIDO_CURVE_SINE), layer->turns, first + i,
                     space->work, half);
      OIDO_FASTEST(oido_round_row)(space->work, space->codes + i * 2 * half, 2 * half, 127);
      space->scales[i] = 1.0f / 127;
    }
    oido_matrix_product(of_sines, &waves, odd, rows, false, space->sums, &preloader);
    waves.codes += half;
    oido_matrix_product(&of_cosines, &waves, even, rows, false, space->sums, &preloader);
    for (uint32_t i = 0, distance = first; i < waves.count; i++, distance++) {
      oido_add(even + i * rows, odd + i * rows, 1, sum, rows);
      store(layer, &positions, ahead + distance, sum);
      if (!distance || distance > ahead) continue;
      oido_subtract(even + i * rows, odd + i * rows, sum, rows);
      store(layer, &positions, ahead - distance, sum);
    }
  }
}
