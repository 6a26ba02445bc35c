// Float work on one frame at a time. Counts are multiples of 4, and rows lie at multiples of 16
// bytes.
#ifndef OIDO_ROWS_H
#define OIDO_ROWS_H

#include "base.h"

// The chip's loops read up to this far past the end of a row.
#define OIDO_SLACK_BYTES 32u

#define OIDO_LANES(i) _Pragma("GCC unroll 4") for (uint32_t i = 0; i < 4; i++)

// A function as straight pieces. That of x is 16 x, truncated and clamped to -128..127, so the
// outermost pieces go on for ever.
#define OIDO_CURVE_PIECES 256

typedef struct {
  float slope;
  float intercept;
} oido_piece;

typedef struct {
  const float *gains;
  const float *offsets;
} oido_norm;

void oido_apply_curve(const oido_piece *curve, float *row, uint32_t count);

// The sines and then the cosines of position * turns / 2^32 turns, `count` of each. A negative
// position wraps.
static inline void oido_sinusoids(const oido_piece *sine, const uint32_t *turns, uint32_t position,
                                  float *out, uint32_t count) {
#pragma GCC unroll 2
  for (uint32_t i = 0; i < count; i++) {
    uint32_t phase = position * turns[i];
    out[i] = (float)(int32_t)phase * 0x1p-28f;
    out[count + i] = (float)(int32_t)(phase + (1u << 30)) * 0x1p-28f;
  }
  oido_apply_curve(sine, out, 2 * count);
}

// Layer normalisation. `out` may be `row`.
void oido_normalize(const oido_norm *norm, const float *row, float *out, uint32_t count);

// Rounds to -127..127 and returns the scale. `count` is a multiple of 16, and `codes` may begin at
// or before `row`.
float oido_quantize(const float *row, int8_t *codes, uint32_t count);

// Replaces each score by e^(score - the largest), with the curve of e^(x - 8), and returns the sum.
float oido_exponentiate(const oido_piece *curve, float *scores, uint32_t count);

// As that, below a `peak` that is given. Each result is then multiplied by its weight.
float oido_weigh(const oido_piece *curve, float *scores, const float *weights, uint32_t count,
                 float peak);

float oido_largest(const float *row, uint32_t count);

// out = (a + b) * scale.
void oido_add(const float *a, const float *b, float scale, float *out, uint32_t count);

// out = a - b; out = a * b; and out += a * b.
void oido_subtract(const float *a, const float *b, float *out, uint32_t count);
void oido_multiply(const float *a, const float *b, float *out, uint32_t count);
void oido_multiply_add(const float *a, const float *b, float *out, uint32_t count);

// row[i] += last[-i], for any count and alignment.
void oido_add_reversed(float *row, const float *last, uint32_t count);

// Replaces what is negative by 0.
void oido_rectify(float *row, uint32_t count);

#endif
