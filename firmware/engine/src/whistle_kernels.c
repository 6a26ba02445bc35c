// The plain kernels, which define the right results, and the choice among their twins.
#include "whistle_kernels.h"

void oido_fill_codebook(whistle_codebook *book, uint32_t bits, const int8_t levels[16],
                        float step) {
  book->bits = bits;
  book->step = step;
  memcpy(book->levels, levels, sizeof book->levels);
  for (uint32_t byte = 0; byte < 256; byte++) {
    for (uint32_t i = 0; i < 4; i++) {
      book->of_byte[byte][i] = levels[byte >> i * bits & ((1u << bits) - 1)];
    }
  }
}

void oido_codebook_sums_plain(const whistle_codebook *book, const uint8_t *indices,
                              const int8_t *codes, uint32_t frames, whistle_sum *sums) {
  for (uint32_t row = 0; row < OIDO_BLOCK_ROWS; row++) {
    int8_t weights[WHISTLE_GROUP + 2];
    for (uint32_t i = 0, step = 8 / book->bits; i < WHISTLE_GROUP; i += step) {
      memcpy(weights + i, book->of_byte[*indices++], 4);
    }
    for (uint32_t frame = 0; frame < frames; frame++) {
      const int8_t *values = codes + frame * WHISTLE_GROUP;
      int32_t sum = 0;
      for (uint32_t i = 0; i < WHISTLE_GROUP; i++) sum += weights[i] * values[i];
      sums[frame * OIDO_BLOCK_ROWS + row] = sum;
    }
  }
}

void oido_codebook_sums(const whistle_codebook *book, const uint8_t *indices, const int8_t *codes,
                        uint32_t frames, whistle_sum *sums) {
#ifdef __aarch64__
  oido_codebook_sums_neon(book, indices, codes, frames, sums);
#else
  OIDO_WIDEST(oido_codebook_sums)(book, indices, codes, frames, sums);
#endif
}

void oido_fine_product_plain(const int16_t *left, const int16_t *right, int16_t *out, uint32_t rows,
                             uint32_t depth, uint32_t slabs) {
  for (uint32_t slab = 0; slab < slabs; slab++, right += depth * WHISTLE_SLAB) {
    for (uint32_t row = 0; row < rows; row++, out += WHISTLE_SLAB) {
      uint32_t sums[WHISTLE_SLAB] = {0};
      for (size_t at = 0; at < depth; at++) {
        int16_t factor = left[row * depth + at];
#pragma GCC unroll 1  // or GCC no longer sees that this is one vector
        for (size_t i = 0; i < WHISTLE_SLAB; i++) {
          sums[i] += (uint32_t)(factor * right[at * WHISTLE_SLAB + i]);
        }
      }
      for (uint32_t i = 0; i < WHISTLE_SLAB; i++) out[i] = (int16_t)((sums[i] + 16384) >> 15);
    }
  }
}

void oido_fine_product(const int16_t *left, const int16_t *right, int16_t *out, uint32_t rows,
                       uint32_t depth, uint32_t slabs) {
  OIDO_WIDEST(oido_fine_product)(left, right, out, rows, depth, slabs);
}
