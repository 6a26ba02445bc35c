// The one operation that differs by processor: 16 rows of weights times some frames.
// Attention uses it too, with cached keys or values as the weights.
#ifndef OIDO_KERNELS_H
#define OIDO_KERNELS_H

#include "base.h"

#define OIDO_BLOCK_ROWS 16u
#define OIDO_VECTOR 16u
#define OIDO_GROUP 32u
#define OIDO_MAX_COLUMNS 1024u

// Four-bit codes are in two's complement, and packed in one of two ways.
// Grouped: 32 columns are 16 bytes, the first 16 in the low nibbles and the rest in the high ones.
// A weight is its code times the group's multiplier, which is within -15..15.
// Paired: rows r and r + 8 share their bytes. Row r has the low nibbles, and weights of 16 times
// their codes; the other has the high nibbles, and weights equal to their codes.
// kernels_pie.S reads both structures by offset.
typedef struct {
  const int8_t *codes;        // [row][column], or [row][group][16], or [pair][column]
  const int8_t *multipliers;  // [row][group], or NULL unless grouped
  const float *scales;        // [row]
  const float *biases;        // [row]
  uint32_t columns;           // a multiple of 16, or of 32 if grouped; at most OIDO_MAX_COLUMNS
  uint32_t paired;
} oido_block;

typedef struct {
  const int8_t *codes;  // [frame][stride], in -127..127. One frame more must be readable
  const float *scales;  // [frame]
  uint32_t stride;      // a multiple of 16
  uint32_t count;       // at least 1
} oido_frames;

// out[frame * out_stride + row] = sum * frame scale * row scale + bias, plus its old value if
// `add`. Every array but the multipliers and the frames' scales lies at a multiple of 16 bytes, as
// does each frame of `out`. `sums` is scratch for 16 values a frame, and one frame more.
typedef void oido_product_kernel(const oido_block *block, const oido_frames *frames, float *out,
                                 uint32_t out_stride, bool add, int64_t *sums);

oido_product_kernel oido_product;  // the fastest of the twins below
oido_product_kernel oido_product_plain;
oido_product_kernel oido_product_avx2;
oido_product_kernel oido_product_neon;
oido_product_kernel oido_product_pie;

#endif
