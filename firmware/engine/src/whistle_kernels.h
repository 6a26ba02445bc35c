// Whistle's two operations that differ by processor. Both give whole numbers, so twins agree.
#ifndef OIDO_WHISTLE_KERNELS_H
#define OIDO_WHISTLE_KERNELS_H

#include "kernels.h"

// The columns that share a rotation and a norm.
#define WHISTLE_GROUP 128u

// The 16-bit values in one of the chip's vectors.
#define WHISTLE_SLAB 8u
#define WHISTLE_MAX_WIDTH 512u

// The chip stores its accumulator in eight bytes, of which only the low four are a sum.
#ifdef __XTENSA__
typedef int64_t whistle_sum;
#else
typedef int32_t whistle_sum;
#endif

// whistle_kernels_pie.S reads the first two members by offset.
typedef struct {
  int8_t of_byte[256][4];  // the levels of the four or two indices in each byte
  uint32_t bits;           // 2 or 4
  float step;              // what a level of 1 stands for
  int8_t levels[16];       // in -127..127
} whistle_codebook;

void oido_fill_codebook(whistle_codebook *book, uint32_t bits, const int8_t levels[16], float step);

// One group of 16 rows times some frames: sums[frame][row] = the sum of level * code.
// `indices` is [row][128 * bits / 8], lowest bits first. `codes` is [frame][128] in -127..127, and
// 96 bytes more must be readable. All three lie at multiples of 16 bytes. `frames` is at least 1.
typedef void oido_codebook_kernel(const whistle_codebook *book, const uint8_t *indices,
                                  const int8_t *codes, uint32_t frames, whistle_sum *sums);

oido_codebook_kernel oido_codebook_sums;  // the fastest of the twins below
oido_codebook_kernel oido_codebook_sums_plain;
oido_codebook_kernel oido_codebook_sums_avx2;
oido_codebook_kernel oido_codebook_sums_neon;
oido_codebook_kernel oido_codebook_sums_pie;

// out = left * right / 32768, rounded; the caller's scaling must keep that within 16 bits.
// `left` is [row][depth], `right` is [slab][depth][8] and `out` is [slab][row][8], so that one
// product's result can be the next one's `right`. `depth` is a multiple of 8, at most 512. All
// three lie at multiples of 16 bytes, and 16 bytes after `left` and `right` must be readable.
typedef void oido_fine_kernel(const int16_t *left, const int16_t *right, int16_t *out,
                              uint32_t rows, uint32_t depth, uint32_t slabs);

oido_fine_kernel oido_fine_product;  // the fastest of the twins below
oido_fine_kernel oido_fine_product_plain;
oido_fine_kernel oido_fine_product_avx2;
oido_fine_kernel oido_fine_product_pie;

#endif
