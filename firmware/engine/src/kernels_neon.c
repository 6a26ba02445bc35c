// The product kernel for 64-bit Arm: four rows against one frame at a time.
#include "kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define ROWS 4

static int8x16x2_t load_group(const oido_block *block, uint32_t at) {
  if (!block->multipliers) return vld1q_s8_x2(block->codes + at * OIDO_GROUP);
  int8x16_t pairs = vld1q_s8(block->codes + at * 16);
  int8x16_t multiplier = vdupq_n_s8(block->multipliers[at]);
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
  uint32_t groups = block->columns / OIDO_GROUP;
  int8x16x2_t weights[OIDO_MAX_COLUMNS / OIDO_GROUP][ROWS];
  for (uint32_t first = 0; first < OIDO_BLOCK_ROWS; first += ROWS) {
    for (uint32_t row = 0; row < ROWS; row++) {
      for (uint32_t group = 0; group < groups; group++) {
        weights[group][row] = load_group(block, (first + row) * groups + group);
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
