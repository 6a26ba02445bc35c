// The product kernel for x86-64 with AVX2. Each 32-bit lane holds four columns of its own row, so
// nothing is summed across lanes. Codes are kept within ±8: a whole group then adds up in 16 bits,
// and takes one widening multiply. An eight-bit weight counts as two such codes.
// The byte multiplier takes one unsigned operand, so frames are raised by 128, and the sums of a
// frame of zeros are taken off.
#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define INLINE AVX2 static inline __attribute__((always_inline))
#define EACH(i, count) _Pragma("GCC unroll 8") for (uint32_t i = 0; i < (count); i++)

#define ROWS 8    // in half of a block
#define STEPS 8   // of four columns, in a group
#define FRAMES 3  // at a time
#define LINE_BYTES 64
#define MAX_GROUPS (OIDO_MAX_COLUMNS / OIDO_GROUP)

// GCC keeps these in registers, where it would spill and copy a __m256i.
typedef int32_t words __attribute__((vector_size(32), may_alias));
typedef int16_t shorts __attribute__((vector_size(32)));

// One group of a block, ready for use.
typedef struct {
  __m256i codes[2][STEPS];
  words multipliers[2];  // each in both halves of its word
} tile;

// 16 bytes from each of eight rows, as the signed low and high nibbles of four steps.
INLINE void spread(const int8_t *codes, size_t stride, __m256i *low, __m256i *high) {
  __m256i rows[4];
  EACH(i, 4) {
    rows[i] = _mm256_loadu2_m128i((const __m128i *)(codes + (i + 4) * stride),
                                  (const __m128i *)(codes + i * stride));
  }
  __m256i a = _mm256_unpacklo_epi32(rows[0], rows[1]), b = _mm256_unpacklo_epi32(rows[2], rows[3]);
  __m256i c = _mm256_unpackhi_epi32(rows[0], rows[1]), d = _mm256_unpackhi_epi32(rows[2], rows[3]);
  __m256i steps[4] = {_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b),
                      _mm256_unpacklo_epi64(c, d), _mm256_unpackhi_epi64(c, d)};
  const __m256i nibble = _mm256_set1_epi8(15);
  const __m256i values = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1));
  EACH(i, 4) {
    low[i] = _mm256_shuffle_epi8(values, steps[i] & nibble);
    high[i] = _mm256_shuffle_epi8(values, _mm256_srli_epi16(steps[i], 4) & nibble);
  }
}

INLINE void prepare_grouped(const oido_block *block, uint32_t groups, tile *tiles) {
  for (uint32_t half = 0; half < 2; half++) {
    const int8_t *multipliers = block->multipliers + half * ROWS * groups;
    const int8_t *codes = block->codes + half * ROWS * groups * OIDO_VECTOR;
    for (tile *to = tiles; to < tiles + groups; to++, multipliers++, codes += OIDO_VECTOR) {
      spread(codes, groups * OIDO_VECTOR, to->codes[half], to->codes[half] + 4);
      uint64_t bytes = 0;
      EACH(row, ROWS) bytes |= (uint64_t)(uint8_t)multipliers[(size_t)row * groups] << 8 * row;
      __m128i narrow = _mm_cvtsi64_si128((int64_t)bytes);
      to->multipliers[half] = (words)_mm256_cvtepi8_epi16(_mm_unpacklo_epi8(narrow, narrow));
    }
  }
}

INLINE void prepare_paired(const oido_block *block, uint32_t groups, tile *tiles) {
  memset(tiles[groups - 1].codes, 0, sizeof tiles->codes);
  for (uint32_t column = 0; column < block->columns; column += OIDO_VECTOR) {
    tile *to = tiles + column / OIDO_GROUP;
    uint32_t step = column % OIDO_GROUP / 4;
    spread(block->codes + column, block->columns, to->codes[0] + step, to->codes[1] + step);
    to->multipliers[0] = (words)_mm256_set1_epi16(16);
    to->multipliers[1] = (words)_mm256_set1_epi16(1);
  }
}

// Two tiles a group: the weights' units, then their sixteens.
INLINE void prepare_bytes(const oido_block *block, uint32_t groups, tile *tiles) {
  if (block->columns % OIDO_GROUP) memset(tiles + 2 * (groups - 1), 0, 2 * sizeof(tile));
  for (uint32_t column = 0; column < block->columns; column += OIDO_VECTOR) {
    tile *to = tiles + column / OIDO_GROUP * 2;
    EACH(half, 2) {
      uint32_t step = column % OIDO_GROUP / 4;
      __m256i *low = to[0].codes[half] + step, *high = to[1].codes[half] + step;
      spread(block->codes + half * ROWS * block->columns + column, block->columns, low, high);
      EACH(i, 4) high[i] = _mm256_sub_epi8(high[i], _mm256_cmpgt_epi8((__m256i){0}, low[i]));
      to[0].multipliers[half] = (words)_mm256_set1_epi16(1);
      to[1].multipliers[half] = (words)_mm256_set1_epi16(16);
    }
  }
}

// Tile t meets group t >> `doubled` of each of `count` frames.
INLINE void dot(const tile *tiles, uint32_t groups, bool doubled, words raised[][MAX_GROUPS],
                uint32_t count, words sums[][2], uintptr_t *ahead) {
  EACH(frame, count) EACH(half, 2) sums[frame][half] = (words){0};
  for (uint32_t t = 0; t < groups << doubled; t++, *ahead += LINE_BYTES) {
    __builtin_prefetch((const void *)*ahead);
    shorts parts[FRAMES][2] = {0};
    EACH(step, STEPS) EACH(frame, count) {
      __m256i values = _mm256_set1_epi32(raised[frame][t >> doubled][step]);
      EACH(half, 2) {
        parts[frame][half] += (shorts)_mm256_maddubs_epi16(values, tiles[t].codes[half][step]);
        // Or GCC would put off the additions, and spill every product.
        __asm__("" : "+x"(parts[frame][half]));
      }
    }
    EACH(frame, count) EACH(half, 2) {
      __m256i multipliers = (__m256i)tiles[t].multipliers[half];
      sums[frame][half] += (words)_mm256_madd_epi16((__m256i)parts[frame][half], multipliers);
    }
  }
}

AVX2 void oido_product_avx2(const oido_block *block, const oido_frames *frames, float *out,
                            uint32_t out_stride, bool add, int64_t *scratch) {
  (void)scratch;
  const oido_block weights = *block;
  uint32_t groups = (weights.columns + OIDO_VECTOR) / OIDO_GROUP;
  bool doubled = !weights.multipliers && !weights.paired;
  tile tiles[2 * MAX_GROUPS];
  if (doubled) {
    prepare_bytes(&weights, groups, tiles);
  } else if (weights.paired) {
    prepare_paired(&weights, groups, tiles);
  } else {
    prepare_grouped(&weights, groups, tiles);
  }

  // A matrix's next block follows this one, and is fetched during the arithmetic.
  uintptr_t ahead = (uintptr_t)weights.codes + weights.columns * (ROWS << doubled);
  const __m256i raise = _mm256_set1_epi8(-128);
  words raised[FRAMES][MAX_GROUPS], excess[1][2], sums[FRAMES][2];
  for (uint32_t group = 0; group < groups; group++) raised[0][group] = (words)raise;
  dot(tiles, groups, doubled, raised, 1, excess, &ahead);
  for (uint32_t first = 0, count; first < frames->count; first += count) {
    count = frames->count - first < FRAMES ? 1 : FRAMES;
    for (uint32_t frame = 0; frame < count; frame++) {
      const __m256i *codes = (const __m256i *)(frames->codes + (first + frame) * frames->stride);
      for (uint32_t group = 0; group < groups; group++) {
        raised[frame][group] = (words)(_mm256_loadu_si256(codes + group) ^ raise);
      }
    }
    if (count == FRAMES) {
      dot(tiles, groups, doubled, raised, FRAMES, sums, &ahead);
    } else {
      dot(tiles, groups, doubled, raised, 1, sums, &ahead);
    }
    for (uint32_t frame = 0; frame < count; frame++) {
      EACH(half, 2) {
        __m256 sum = _mm256_cvtepi32_ps((__m256i)(sums[frame][half] - excess[0][half]));
        __m256 value =
            sum * frames->scales[first + frame] * _mm256_loadu_ps(weights.scales + half * ROWS) +
            _mm256_loadu_ps(weights.biases + half * ROWS);
        float *target = out + (first + frame) * out_stride + half * ROWS;
        if (add) value += _mm256_loadu_ps(target);
        _mm256_storeu_ps(target, value);
      }
    }
  }
}
#endif
