// The product kernel for x86-64 with AVX2: eight rows against one frame at a time.
// Its byte multiplier takes one unsigned operand, and each width gets one in its own way.
#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define ROWS 8
#define EACH_ROW _Pragma("GCC unroll 8") for (uint32_t row = 0; row < ROWS; row++)

// GCC keeps these in registers, where it would spill and copy a __m256i used as eight words.
typedef int32_t words __attribute__((vector_size(32)));

// One group of eight rows, ready for use.
typedef struct {
  __m256i codes[ROWS];
  union {
    __m256i sizes[ROWS];        // of eight-bit codes
    int32_t multipliers[ROWS];  // of four-bit codes, in both halves
  };
} tile;

// 32 bytes, or the 16 that end a row and then zeros.
AVX2 static inline __m256i load(const int8_t *codes, uint32_t left) {
  if (left >= OIDO_GROUP) return _mm256_loadu_si256((const __m256i *)codes);
  return _mm256_zextsi128_si256(_mm_loadu_si128((const __m128i *)codes));
}

AVX2 static inline void prepare(const oido_block *block, uint32_t first, uint32_t row,
                                uint32_t column, tile *out) {
  uint32_t left = block->columns - column, at = (first + row) * block->columns + column;
  __m256i nibbles;
  int8_t multiplier;
  if (block->paired) {
    nibbles = load(block->codes + row * block->columns + column, left);
    nibbles = first ? _mm256_srli_epi64(nibbles, 4) : nibbles;
    multiplier = first ? 1 : 16;
  } else if (block->multipliers) {
    nibbles = _mm256_broadcastsi128_si256(_mm_load_si128((const __m128i *)(block->codes + at / 2)));
    nibbles = _mm256_srlv_epi64(nibbles, _mm256_setr_epi64x(0, 0, 4, 4));
    multiplier = block->multipliers[at / OIDO_GROUP];
  } else {
    out->codes[row] = load(block->codes + at, left);
    out->sizes[row] = _mm256_abs_epi8(out->codes[row]);
    return;
  }
  const __m128i values = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1);
  out->codes[row] = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(values),
                                        _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
  out->multipliers[row] = (int32_t)((uint16_t)multiplier * 0x10001u);
}

// Eight-bit weights pass their signs to the frame. Against four-bit ones, the frame is raised by
// 128, so the caller must take off the sums of a frame of zeros.
AVX2 static inline __attribute__((always_inline)) __m256i dot(const tile *tiles, uint32_t groups,
                                                              const int8_t *frame, bool four_bits) {
  words lanes[ROWS] = {0};
  for (const tile *t = tiles; t < tiles + groups; t++, frame += OIDO_GROUP) {
    __m256i values = _mm256_loadu_si256((const __m256i *)frame);
    __m256i raised = _mm256_xor_si256(values, _mm256_set1_epi8(-128));
    EACH_ROW {
      __m256i pairs =
          four_bits ? _mm256_maddubs_epi16(raised, t->codes[row])
                    : _mm256_maddubs_epi16(t->sizes[row], _mm256_sign_epi8(values, t->codes[row]));
      __m256i factors = _mm256_set1_epi32(four_bits ? t->multipliers[row] : 0x10001);
      lanes[row] += (words)_mm256_madd_epi16(pairs, factors);
    }
  }
  __m256i sums[ROWS];
  EACH_ROW sums[row] = (__m256i)lanes[row];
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
  static const int8_t ZEROS[OIDO_MAX_COLUMNS];
  const oido_block weights = *block;
  uint32_t groups = (weights.columns + OIDO_VECTOR) / OIDO_GROUP;
  bool four_bits = weights.multipliers || weights.paired;
  tile tiles[OIDO_MAX_COLUMNS / OIDO_GROUP];
  for (uint32_t first = 0; first < OIDO_BLOCK_ROWS; first += ROWS) {
    for (uint32_t row = 0; row < ROWS; row++) {
      for (uint32_t group = 0; group < groups; group++) {
        prepare(&weights, first, row, group * OIDO_GROUP, &tiles[group]);
      }
    }
    __m256i excess = four_bits ? dot(tiles, groups, ZEROS, true) : _mm256_setzero_si256();
    for (uint32_t frame = 0; frame < frames->count; frame++) {
      const int8_t *codes = frames->codes + frame * frames->stride;
      __m256i sum = four_bits ? dot(tiles, groups, codes, true) : dot(tiles, groups, codes, false);
      __m256 value = _mm256_cvtepi32_ps(_mm256_sub_epi32(sum, excess)) * frames->scales[frame] *
                         _mm256_loadu_ps(weights.scales + first) +
                     _mm256_loadu_ps(weights.biases + first);
      float *target = out + frame * out_stride + first;
      if (add) value += _mm256_loadu_ps(target);
      _mm256_storeu_ps(target, value);
    }
  }
}
#endif
