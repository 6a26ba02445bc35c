// The product kernel for 64-bit Arm: four rows against one frame at a time.
#include "kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define ROWS 4

// 32 bytes, or the 16 that end a row and then zeros.
static int8x16x2_t load(const int8_t *codes, uint32_t left) {
  return left >= OIDO_GROUP ? vld1q_s8_x2(codes) : (int8x16x2_t){{vld1q_s8(codes), vdupq_n_s8(0)}};
}

static int8x16x2_t load_group(const oido_block *block, uint32_t row, uint32_t column) {
  uint32_t left = block->columns - column, at = row * block->columns + column;
  if (block->paired) {
    int8x16x2_t both = load(block->codes + row % 8 * block->columns + column, left);
    int8x16_t shift = vdupq_n_s8(row < 8 ? 4 : -4);
    return (int8x16x2_t){{vshlq_s8(both.val[0], shift), vshlq_s8(both.val[1], shift)}};
  }
  if (!block->multipliers) return load(block->codes + at, left);
  int8x16_t pairs = vld1q_s8(block->codes + at / 2);
  int8x16_t multiplier = vdupq_n_s8(block->multipliers[at / OIDO_GROUP]);
  return (int8x16x2_t){{vmulq_s8(vshrq_n_s8(vshlq_n_s8(pairs, 4), 4), multiplier),
                        vmulq_s8(vshrq_n_s8(pairs, 4), multiplier)}};
}

// Two products fit 16 bits because a frame never holds -128.
static int32x4_t accumulate(int32x4_t sum, int8x16_t weights, int8x16_t values) {
  int16x8_t low = vmull_s8(vget_low_s8(weights), vget_low_s8(values));
  return vpadalq_s16(sum, vmlal_high_s8(low, weights, values));
}

void oido_product_neon(const oido_block *block, const oido_frames *frames, float *out,
                       uint32_t out_stride, bool add, int64_t *sums) {
  (void)sums;
  uint32_t groups = (block->columns + OIDO_VECTOR) / OIDO_GROUP;
  int8x16x2_t weights[OIDO_MAX_COLUMNS / OIDO_GROUP][ROWS];
  for (uint32_t first = 0; first < OIDO_BLOCK_ROWS; first += ROWS) {
    for (uint32_t row = 0; row < ROWS; row++) {
      for (uint32_t group = 0; group < groups; group++) {
        weights[group][row] = load_group(block, first + row, group * OIDO_GROUP);
      }
    }
    for (uint32_t frame = 0; frame < frames->count; frame++) {
      int32x4_t lanes[ROWS] = {0};
      for (uint32_t group = 0; group < groups; group++) {
        int8x16x2_t values =
            vld1q_s8_x2(frames->codes + frame * frames->stride + group * OIDO_GROUP);
#pragma GCC unroll 4
        for (uint32_t row = 0; row < ROWS; row++) {
          lanes[row] = accumulate(lanes[row], weights[group][row].val[0], values.val[0]);
          lanes[row] = accumulate(lanes[row], weights[group][row].val[1], values.val[1]);
        }
      }
      int32x4_t total = vpaddq_s32(vpaddq_s32(lanes[0], lanes[1]), vpaddq_s32(lanes[2], lanes[3]));
      float *target = out + frame * out_stride + first;
      float32x4_t value =
          vcvtq_f32_s32(total) * frames->scales[frame] * vld1q_f32(block->scales + first) +
          vld1q_f32(block->biases + first);
      if (add) value += vld1q_f32(target);
      vst1q_f32(target, value);
    }
  }
}
#endif
