// Whistle's kernels for x86-64 with AVX2.
#include "whistle_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define VECTORS (WHISTLE_GROUP / 32)
#define EACH(i, count) _Pragma("GCC unroll 8") for (uint32_t i = 0; i < (count); i++)

// Each index is spread to a byte, and its level is looked up there.
AVX2 static inline __m256i spread_two_bits(const uint8_t *indices) {
  __m256i bytes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)indices));
  bytes |= _mm256_slli_epi32(bytes, 12);
  return (bytes | _mm256_slli_epi32(bytes, 6)) & _mm256_set1_epi8(3);
}

AVX2 static inline __m256i spread_four_bits(const uint8_t *indices) {
  __m256i bytes = _mm256_cvtepu8_epi16(_mm_load_si128((const __m128i *)indices));
  return (bytes | _mm256_slli_epi16(bytes, 4)) & _mm256_set1_epi8(15);
}

// Eight partial sums. The byte multiplier takes one unsigned operand, so the signs move over.
AVX2 static inline __m256i row_sums(const __m256i *weights, const __m256i *values) {
  __m256i sums = _mm256_setzero_si256();
  EACH(i, VECTORS) {
    __m256i pairs =
        _mm256_maddubs_epi16(_mm256_abs_epi8(values[i]), _mm256_sign_epi8(weights[i], values[i]));
    sums = _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
  return sums;
}

AVX2 void oido_codebook_sums_avx2(const whistle_codebook *book, const uint8_t *indices,
                                  const int8_t *codes, uint32_t frames, whistle_sum *sums) {
  __m256i levels = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)book->levels));
  __m256i weights[OIDO_BLOCK_ROWS * VECTORS];
  for (uint32_t i = 0; i < OIDO_BLOCK_ROWS * VECTORS; i++) {
    weights[i] = _mm256_shuffle_epi8(levels, book->bits == 2 ? spread_two_bits(indices + 8 * i)
                                                             : spread_four_bits(indices + 16 * i));
  }
  for (; frames; frames--, codes += WHISTLE_GROUP) {
    __m256i values[VECTORS];
    EACH(i, VECTORS) values[i] = _mm256_loadu_si256((const __m256i *)codes + i);
    for (uint32_t row = 0; row < OIDO_BLOCK_ROWS; row += 4, sums += 4) {
      __m256i parts[4];
      EACH(i, 4) parts[i] = row_sums(weights + (row + i) * VECTORS, values);
      __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(parts[0], parts[1]),
                                         _mm256_hadd_epi32(parts[2], parts[3]));
      _mm_store_si128((__m128i *)sums, _mm_add_epi32(_mm256_castsi256_si128(halves),
                                                     _mm256_extracti128_si256(halves, 1)));
    }
  }
}

// The multiplier adds neighbours, so two rows of `right` are interleaved to meet a pair of `left`.
AVX2 void oido_fine_product_avx2(const int16_t *left, const int16_t *right, int16_t *out,
                                 uint32_t rows, uint32_t depth, uint32_t slabs) {
  __m256i paired[WHISTLE_MAX_WIDTH / 2];
  for (; slabs; slabs--) {
    for (uint32_t i = 0; i < depth / 2; i++, right += 2 * WHISTLE_SLAB) {
      __m128i even = _mm_load_si128((const __m128i *)right);
      __m128i odd = _mm_load_si128((const __m128i *)right + 1);
      paired[i] = _mm256_set_m128i(_mm_unpackhi_epi16(even, odd), _mm_unpacklo_epi16(even, odd));
    }
    for (const int16_t *factors = left; factors < left + rows * depth; out += WHISTLE_SLAB) {
      __m256i sums = _mm256_set1_epi32(16384);
      for (const __m256i *next = paired; next < paired + depth / 2; next += 4, factors += 8) {
        EACH(i, 4) {
          int32_t pair;
          memcpy(&pair, factors + 2 * i, sizeof pair);
          sums = _mm256_add_epi32(sums, _mm256_madd_epi16(next[i], _mm256_set1_epi32(pair)));
        }
      }
      sums = _mm256_srai_epi32(sums, 15);
      _mm_store_si128((__m128i *)out, _mm_packs_epi32(_mm256_castsi256_si128(sums),
                                                      _mm256_extracti128_si256(sums, 1)));
    }
  }
}
#endif
