// The plain kernel, which defines the right result, and the choice among its twins.
#include "kernels.h"

static int32_t dot(const int8_t *weights, const int8_t *codes, uint32_t count) {
  int32_t sum = 0;
  for (uint32_t i = 0; i < count; i++) sum += weights[i] * codes[i];
  return sum;
}

static const int8_t *row_weights(const oido_block *block, uint32_t row, int8_t *unpacked) {
  if (block->paired) {
    const int8_t *pairs = block->codes + row % 8 * block->columns;
    for (uint32_t i = 0; i < block->columns; i++) {
      unpacked[i] = (int8_t)(row < 8 ? pairs[i] * 16 : pairs[i] >> 4);
    }
    return unpacked;
  }
  if (!block->multipliers) return block->codes + row * block->columns;
  uint32_t groups = block->columns / OIDO_GROUP;
  for (uint32_t group = 0; group < groups; group++) {
    const int8_t *pairs = block->codes + (row * groups + group) * 16;
    int8_t multiplier = block->multipliers[row * groups + group];
    for (uint32_t i = 0; i < 16; i++) {
      unpacked[group * OIDO_GROUP + i] = (int8_t)((((pairs[i] & 15) ^ 8) - 8) * multiplier);
      unpacked[group * OIDO_GROUP + i + 16] = (int8_t)((pairs[i] >> 4) * multiplier);
    }
  }
  return unpacked;
}

void oido_product_plain(const oido_block *block, const oido_frames *frames, float *out,
                        uint32_t out_stride, bool add, int64_t *sums) {
  (void)sums;
  int8_t unpacked[OIDO_MAX_COLUMNS];
  for (uint32_t row = 0; row < OIDO_BLOCK_ROWS; row++) {
    const int8_t *weights = row_weights(block, row, unpacked);
    for (uint32_t frame = 0; frame < frames->count; frame++) {
      int32_t sum = dot(weights, frames->codes + frame * frames->stride, block->columns);
      float value = (float)sum * frames->scales[frame] * block->scales[row] + block->biases[row];
      float *target = &out[frame * out_stride + row];
      *target = add ? value + *target : value;
    }
  }
}

void oido_product(const oido_block *block, const oido_frames *frames, float *out,
                  uint32_t out_stride, bool add, int64_t *sums) {
#ifdef __aarch64__
  oido_product_neon(block, frames, out, out_stride, add, sums);
#else
  OIDO_WIDEST(oido_product)(block, frames, out, out_stride, add, sums);
#endif
}
