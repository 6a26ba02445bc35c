// The product kernel for x86-64 with AVX2: eight rows against one frame at a time.
#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define ROWS 8

AVX2 static __m256i unpack(const int8_t *pairs, int8_t multiplier) {
  const __m256i codes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1);
  __m256i products = _mm256_mullo_epi16(codes, _mm256_set1_epi16(multiplier));
  products = _mm256_and_si256(products, _mm256_set1_epi16(255));
  __m256i table = _mm256_permute4x64_epi64(_mm256_packus_epi16(products, products), 0x88);
  __m128i bytes = _mm_load_si128((const __m128i *)pairs);
  __m256i nibbles = _mm256_set_m128i(_mm_srli_epi16(bytes, 4), bytes);
  return _mm256_shuffle_epi8(table, _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
}

AVX2 static __m256i add_across(const __m256i sums[ROWS]) {
  __m256i low =
      _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
  __m256i high =
      _mm256_hadd_epi32(_mm256_hadd_epi32(sums[4], sums[5]), _mm256_hadd_epi32(sums[6], sums[7]));
  return _mm256_add_epi32(_mm256_permute2x128_si256(low, high, 0x20),
                          _mm256_permute2x128_si256(low, high, 0x31));
}

AVX2 void oido_product_avx2(const oido_block *block, const oido_frames *frames, float *out,
                            uint32_t out_stride, bool add, int64_t *sums) {
  (void)sums;
  uint32_t groups = block->columns / OIDO_GROUP;
  // The multiplier takes one unsigned operand: the weight's size, with its sign moved to the frame.
  __m256i signs[OIDO_MAX_COLUMNS / OIDO_GROUP][ROWS], sizes[OIDO_MAX_COLUMNS / OIDO_GROUP][ROWS];
  for (uint32_t first = 0; first < OIDO_BLOCK_ROWS; first += ROWS) {
    for (uint32_t row = 0; row < ROWS; row++) {
      for (uint32_t group = 0; group < groups; group++) {
        uint32_t at = (first + row) * groups + group;
        signs[group][row] = block->multipliers
                                ? unpack(block->codes + at * 16, block->multipliers[at])
                                : _mm256_loadu_si256((const __m256i *)block->codes + at);
        sizes[group][row] = _mm256_abs_epi8(signs[group][row]);
      }
    }
    for (uint32_t frame = 0; frame < frames->count; frame++) {
      const __m256i *codes = (const __m256i *)(frames->codes + frame * frames->stride);
      __m256i lanes[ROWS] = {0};
      for (uint32_t group = 0; group < groups; group++) {
        __m256i values = _mm256_loadu_si256(codes + group);
#pragma GCC unroll 8
        for (uint32_t row = 0; row < ROWS; row++) {
          __m256i pairs =
              _mm256_maddubs_epi16(sizes[group][row], _mm256_sign_epi8(values, signs[group][row]));
          lanes[row] = _mm256_add_epi32(lanes[row], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        }
      }
      float *target = out + frame * out_stride + first;
      __m256 value = _mm256_cvtepi32_ps(add_across(lanes)) * frames->scales[frame] *
                         _mm256_loadu_ps(block->scales + first) +
                     _mm256_loadu_ps(block->biases + first);
      if (add) value += _mm256_loadu_ps(target);
      _mm256_storeu_ps(target, value);
    }
  }
}
#endif
