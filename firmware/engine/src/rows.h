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

#define oido_largest(row, count) oido_from_bits(OIDO_FASTEST(oido_largest_bits)(row, count))

// out = (a + b) * scale.
typedef void oido_add_kernel(const float *a, const float *b, float scale, float *out,
                             uint32_t count);
oido_add_kernel oido_add_plain, oido_add_pie;
#define oido_add OIDO_FASTEST(oido_add)

// out = a * b; out += a * b; and out = a - b.
typedef void oido_pair_kernel(const float *a, const float *b, float *out, uint32_t count);
oido_pair_kernel oido_multiply_plain, oido_multiply_pie, oido_multiply_add_plain,
    oido_multiply_add_pie, oido_subtract;
#define oido_multiply OIDO_FASTEST(oido_multiply)
#define oido_multiply_add OIDO_FASTEST(oido_multiply_add)

// row[i] += last[-i], for any count and alignment.
void oido_add_reversed(float *row, const float *last, uint32_t count);

// Replaces what is negative by 0.
void oido_rectify(float *row, uint32_t count);

// out = values * gates, rounded and clamped. `count` is a multiple of 8.
void oido_gate_plain(const float *values, const float *gates, int16_t *out, uint32_t count);
void oido_gate_pie(const float *values, const float *gates, int16_t *out, uint32_t count);

// out = row * scales + biases.
void oido_widen_plain(const int16_t *row, const float *scales, const float *biases, float *out,
                      uint32_t count);
void oido_widen_pie(const int16_t *row, const float *scales, const float *biases, float *out,
                    uint32_t count);

// The loops that the chip has in assembly, and their plain twins. The last four take counts as
// oido_quantize() does.
void oido_curve_plain(const oido_piece *middle, float *row, uint32_t count);
void oido_curve_pie(const oido_piece *middle, float *row, uint32_t count);
void oido_moments_plain(const float *row, uint32_t count, float moments[8]);
void oido_moments_pie(const float *row, uint32_t count, float moments[8]);
typedef void oido_standardize_kernel(const oido_norm *norm, const float *row, float *out,
                                     uint32_t count, float mean, float scale);
oido_standardize_kernel oido_standardize_plain, oido_standardize_pie;
int32_t oido_largest_bits_plain(const float *row, uint32_t count);
int32_t oido_largest_bits_pie(const float *row, uint32_t count);
typedef void oido_weigh_kernel(const oido_piece *middle, float *scores, const float *weights,
                               uint32_t count, float shift, float sums[4]);
oido_weigh_kernel oido_weigh_plain, oido_weigh_pie;
void oido_curve_avx2(const oido_piece *middle, float *row, uint32_t count);
int32_t oido_peak_bits_plain(const float *row, uint32_t count);
int32_t oido_peak_bits_pie(const float *row, uint32_t count);
int32_t oido_peak_bits_avx2(const float *row, uint32_t count);
void oido_round_row_plain(const float *row, int8_t *codes, uint32_t count, float gain);
void oido_round_row_pie(const float *row, int8_t *codes, uint32_t count, float gain);
void oido_round_row_avx2(const float *row, int8_t *codes, uint32_t count, float gain);

#endif
