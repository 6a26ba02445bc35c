// The mixer, which stands where other networks have a feed-forward layer: three stages, each of
// which sees the frame as a matrix and multiplies it from both sides.
//
// That runs in 16 bits, an order of magnitude faster than the chip's floats. Every column of a
// factor has a length of 1, so no result can exceed the length of the frame.
#include "whistle_network.h"

// The length that a frame is given, with room left for rounding.
#define LENGTH 32000.0f
#define LEAST_SQUARES 1e-30f

typedef struct {
  float row[WHISTLE_MAX_WIDTH];
  float chances[WHISTLE_CONDITIONS];
  int16_t rounded[WHISTLE_MAX_WIDTH];
  int16_t half[WHISTLE_MAX_WIDTH];
  int16_t result[WHISTLE_MAX_WIDTH];
  int16_t conditions[WHISTLE_MAX_WIDTH];
} mixer_scratch;

_Static_assert(sizeof(mixer_scratch) < WHISTLE_ROW_FLOATS * sizeof(float), "it uses the rows");

static __attribute__((noinline)) void round_row(const float *row, float gain, int16_t *out,
                                                uint32_t count) {
  for (uint32_t n = count / 4; n; n--, row += 4, out += 4) {
    float sums[4];
    OIDO_LANES(i) sums[i] = row[i] * gain + OIDO_ROUNDER;
    OIDO_LANES(i) out[i] = (int16_t)oido_bits(sums[i]);
  }
}

// Returns what 1 stands for.
static float round_to_length(const float *row, float squares, int16_t *out, uint32_t count) {
  float root = oido_inverse_root(squares + LEAST_SQUARES);
  round_row(row, LENGTH * root, out, count);
  return squares * root * (1 / LENGTH);
}

// The frame chooses a blend of eight rows, which will scale the first stage's results.
static void choose_conditions(whistle_network *network, const whistle_mixer *mixer,
                              mixer_scratch *scratch, float scale) {
  uint32_t width = network->model.sizes->width;
  float *chances = scratch->chances;
  oido_fine_product(scratch->rounded, mixer->chooser, scratch->half, 1, width, 1);
  for (uint32_t i = 0; i < WHISTLE_CONDITIONS; i++) {
    chances[i] = scratch->half[i] * scale * mixer->chooser_gains[i];
  }
  const oido_piece *curve = whistle_pieces(network, OIDO_CURVE_EXP);
  float sum = oido_exponentiate(curve, chances, WHISTLE_CONDITIONS);
  round_row(chances, LENGTH * oido_reciprocal(sum), scratch->half, WHISTLE_CONDITIONS);
  oido_fine_product(scratch->half, mixer->conditions, scratch->conditions, 1, WHISTLE_CONDITIONS,
                    width / WHISTLE_SLAB);
}

static __attribute__((noinline)) void run_stage(const whistle_sizes *sizes,
                                                const whistle_mixer_stage *stage,
                                                const uint16_t *order, mixer_scratch *scratch,
                                                float gain) {
  uint32_t width = sizes->width, rows = whistle_mixer_rows(sizes), columns = width / rows;
  float *row = scratch->row;
  gain *= round_to_length(row, oido_whistle_dot(row, row, width), scratch->rounded, width);
  oido_fine_product(scratch->rounded, stage->right, scratch->half, rows, columns,
                    columns / WHISTLE_SLAB);
  oido_fine_product(stage->left, scratch->half, scratch->result, rows, rows,
                    columns / WHISTLE_SLAB);
  const int16_t *result = scratch->result;
  const float *gains = stage->gains;
  for (uint32_t n = width / 4; n; n--, row += 4, order += 4, gains += 4) {
    float values[4];
    OIDO_LANES(i) values[i] = result[order[i]] * (gain * gains[i]);
    OIDO_LANES(i) row[i] = values[i];
  }
}

void oido_whistle_mix(whistle_network *network, const whistle_mixer *mixer, float *x) {
  const whistle_sizes *sizes = network->model.sizes;
  const uint16_t *orders = network->model.permutations;
  uint32_t width = sizes->width;
  mixer_scratch *scratch = (mixer_scratch *)network->scratch->rows;
  float squares = oido_whistle_dot(x, x, width), gain = oido_whistle_unit_gain(squares, width);
  float scale = round_to_length(x, squares, scratch->rounded, width);
  choose_conditions(network, mixer, scratch, scale * gain);

  oido_multiply(x, mixer->gains, scratch->row, width);
  run_stage(sizes, &mixer->stages[0], orders, scratch, gain * (1 / LENGTH));
  float *row = scratch->row;
  const float *biases = mixer->biases;
  const int16_t *conditions = scratch->conditions;
  for (uint32_t n = width / 4; n; n--, row += 4, biases += 4, conditions += 4) {
    float values[4];
    OIDO_LANES(i) values[i] = row[i] * conditions[i] + biases[i];
    OIDO_LANES(i) row[i] = values[i];
  }
  whistle_curve(network, OIDO_CURVE_SILU, scratch->row, width);
  run_stage(sizes, &mixer->stages[1], orders + width, scratch, 1);
  run_stage(sizes, &mixer->stages[2], orders + 2 * width, scratch, 1);
  oido_add(x, scratch->row, 1, x, width);
}
