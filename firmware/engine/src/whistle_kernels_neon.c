// The codebook kernel for 64-bit ARM. Interleaving stores put the looked-up levels in order.
#include "whistle_kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

static void look_up_row(const whistle_codebook *book, const uint8_t *indices, int8_t *weights) {
  int8x16_t levels = vld1q_s8(book->levels);
  for (uint32_t i = 0; i < book->bits; i++) {
    uint8x16_t bytes = vld1q_u8(indices + 16 * i);
    if (book->bits == 2) {
      int8x16x4_t found = {{vqtbl1q_s8(levels, bytes & 3), vqtbl1q_s8(levels, bytes >> 2 & 3),
                            vqtbl1q_s8(levels, bytes >> 4 & 3), vqtbl1q_s8(levels, bytes >> 6)}};
      vst4q_s8(weights + 64 * i, found);
    } else {
      int8x16x2_t found = {{vqtbl1q_s8(levels, bytes & 15), vqtbl1q_s8(levels, bytes >> 4)}};
      vst2q_s8(weights + 32 * i, found);
    }
  }
}

void oido_codebook_sums_neon(const whistle_codebook *book, const uint8_t *indices,
                             const int8_t *codes, uint32_t frames, whistle_sum *sums) {
  for (uint32_t row = 0; row < OIDO_BLOCK_ROWS; row++, indices += 16 * book->bits) {
    int8_t weights[WHISTLE_GROUP];
    look_up_row(book, indices, weights);
    for (uint32_t frame = 0; frame < frames; frame++) {
      int32x4_t lanes = vdupq_n_s32(0);
      for (uint32_t i = 0; i < WHISTLE_GROUP; i += 16) {
        int8x16_t held = vld1q_s8(weights + i);
        int8x16_t values = vld1q_s8(codes + frame * WHISTLE_GROUP + i);
        int16x8_t low = vmull_s8(vget_low_s8(held), vget_low_s8(values));
        lanes = vpadalq_s16(lanes, vmlal_high_s8(low, held, values));
      }
      sums[frame * OIDO_BLOCK_ROWS + row] = vaddvq_s32(lanes);
    }
  }
}
#endif
