// The three dearest loops of rows.c, for x86-64 with AVX2.
#include "row_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

// The slopes and intercepts of two pieces.
AVX2 static inline __m128 pair(const oido_piece *middle, const int32_t *places) {
  __m128 first = _mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(middle + places[0])));
  return _mm_loadh_pi(first, (const __m64 *)(middle + places[1]));
}

AVX2 void oido_curve_avx2(const oido_piece *middle, float *row, uint32_t count) {
  const __m256i sign = _mm256_set1_epi32(INT32_MIN), most = _mm256_set1_epi32(oido_bits(8));
  int32_t places[64];
  while (count >= 8) {
    uint32_t batch = OIDO_MIN(count / 8 * 8, 64);
    for (uint32_t i = 0; i < batch; i += 8) {
      __m256i bits = _mm256_loadu_si256((const __m256i *)(row + i));
      __m256 clamped = (__m256)(_mm256_min_epi32(bits & ~sign, most) | (bits & sign));
      __m256i place = _mm256_min_epi32(_mm256_cvttps_epi32(clamped * 16), _mm256_set1_epi32(127));
      _mm256_storeu_si256((__m256i *)(places + i), place);
    }
    for (const int32_t *at = places; at < places + batch; at += 8, row += 8) {
      __m256 a = _mm256_setr_m128(pair(middle, at), pair(middle, at + 4));
      __m256 b = _mm256_setr_m128(pair(middle, at + 2), pair(middle, at + 6));
      __m256 slopes = _mm256_shuffle_ps(a, b, 0x88), intercepts = _mm256_shuffle_ps(a, b, 0xDD);
      _mm256_storeu_ps(row, _mm256_loadu_ps(row) * slopes + intercepts);
    }
    count -= batch;
  }
  oido_curve_plain(middle, row, count);
}

AVX2 int32_t oido_peak_bits_avx2(const float *row, uint32_t count) {
  __m256i peaks = {0}, size = _mm256_set1_epi32(INT32_MAX);
  for (uint32_t i = 0; i < count; i += 8) {
    peaks = _mm256_max_epi32(peaks, _mm256_loadu_si256((const __m256i *)(row + i)) & size);
  }
  __m128i peak = _mm_max_epi32(_mm256_castsi256_si128(peaks), _mm256_extracti128_si256(peaks, 1));
  peak = _mm_max_epi32(peak, _mm_srli_si128(peak, 8));
  return _mm_cvtsi128_si32(_mm_max_epi32(peak, _mm_srli_si128(peak, 4)));
}

AVX2 void oido_round_row_avx2(const float *row, int8_t *codes, uint32_t count, float gain) {
  const __m256i byte = _mm256_set1_epi32(255);
  for (uint32_t i = 0; i < count; i += 16) {
    __m256i a = (__m256i)(_mm256_loadu_ps(row + i) * gain + OIDO_ROUNDER) & byte;
    __m256i b = (__m256i)(_mm256_loadu_ps(row + i + 8) * gain + OIDO_ROUNDER) & byte;
    __m256i both = _mm256_permute4x64_epi64(_mm256_packus_epi32(a, b), 0xD8);
    __m128i low = _mm256_castsi256_si128(both), high = _mm256_extracti128_si256(both, 1);
    _mm_storeu_si128((__m128i *)(codes + i), _mm_packus_epi16(low, high));
  }
}
#endif
