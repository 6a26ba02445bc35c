// The loops behind rows.h that differ by processor. The plain twins define the right results.
#ifndef OIDO_ROW_KERNELS_H
#define OIDO_ROW_KERNELS_H

#include "rows.h"

typedef void oido_curve_kernel(const oido_piece *middle, float *row, uint32_t count);
oido_curve_kernel oido_curve_plain, oido_curve_pie, oido_curve_avx2;

// The sum in each of four lanes, and then that of the squares.
typedef void oido_moments_kernel(const float *row, uint32_t count, float moments[8]);
oido_moments_kernel oido_moments_plain, oido_moments_pie;

typedef void oido_standardize_kernel(const oido_norm *norm, const float *row, float *out,
                                     uint32_t count, float mean, float scale);
oido_standardize_kernel oido_standardize_plain, oido_standardize_pie;

// The bits of the largest value; or of the largest size, for which `count` is a multiple of 16.
typedef int32_t oido_bits_kernel(const float *row, uint32_t count);
oido_bits_kernel oido_largest_bits_plain, oido_largest_bits_pie;
oido_bits_kernel oido_peak_bits_plain, oido_peak_bits_pie, oido_peak_bits_avx2;

// `count` is a multiple of 16.
typedef void oido_round_kernel(const float *row, int8_t *codes, uint32_t count, float gain);
oido_round_kernel oido_round_row_plain, oido_round_row_pie, oido_round_row_avx2;

// scores = curve(scores + shift) * weights. `sums` are those of the curve, in each of four lanes.
typedef void oido_weigh_kernel(const oido_piece *middle, float *scores, const float *weights,
                               uint32_t count, float shift, float sums[4]);
oido_weigh_kernel oido_weigh_plain, oido_weigh_pie;

typedef void oido_add_kernel(const float *a, const float *b, float scale, float *out,
                             uint32_t count);
oido_add_kernel oido_add_plain, oido_add_pie;

typedef void oido_multiply_kernel(const float *a, const float *b, float *out, uint32_t count);
oido_multiply_kernel oido_multiply_plain, oido_multiply_pie;
oido_multiply_kernel oido_multiply_add_plain, oido_multiply_add_pie;

// out = values * gates, rounded and clamped. `count` is a multiple of 8.
typedef void oido_gate_kernel(const float *values, const float *gates, int16_t *out,
                              uint32_t count);
oido_gate_kernel oido_gate_plain, oido_gate_pie;

// out = row * scales + biases.
typedef void oido_widen_kernel(const int16_t *row, const float *scales, const float *biases,
                               float *out, uint32_t count);
oido_widen_kernel oido_widen_plain, oido_widen_pie;

#endif
