// Every loop runs four independent chains: the chip's float results take four cycles, and a
// computer's compiler makes one vector of them. Sums are added in a fixed order on both.
#include "row_kernels.h"

#define NORM_EPSILON 1e-5f
#define LEAST_PEAK 1e-12f

void oido_curve_plain(const oido_piece *middle, float *row, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, row += 4) {
    int32_t places[4];
    OIDO_LANES(i) {
      // Clamped as bits, which needs no branch.
      int32_t bits = oido_bits(row[i]), size = OIDO_MIN(bits & INT32_MAX, oido_bits(8));
      int32_t place = (int32_t)(oido_from_bits(size | (bits & INT32_MIN)) * 16);
      places[i] = OIDO_MIN(place, 127);
    }
    float y[4];
    OIDO_LANES(i) y[i] = row[i] * middle[places[i]].slope + middle[places[i]].intercept;
    OIDO_LANES(i) row[i] = y[i];
  }
}

void oido_apply_curve(const oido_piece *curve, float *row, uint32_t count) {
  OIDO_WIDEST(oido_curve)(curve + OIDO_CURVE_PIECES / 2, row, count);
}

static float total(const float lanes[4]) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

void oido_moments_plain(const float *row, uint32_t count, float moments[8]) {
  float sums[4] = {0}, squares[4] = {0};
  for (const float *x = row; x < row + count; x += 4) {
    OIDO_LANES(i) sums[i] += x[i];
    OIDO_LANES(i) squares[i] += x[i] * x[i];
  }
  OIDO_LANES(i) moments[i] = sums[i], moments[4 + i] = squares[i];
}

void oido_standardize_plain(const oido_norm *norm, const float *row, float *out, uint32_t count,
                            float mean, float scale) {
  const float *gains = norm->gains, *offsets = norm->offsets;
  for (uint32_t n = count / 4; n; n--, row += 4, out += 4, gains += 4, offsets += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = (row[i] - mean) * scale * gains[i] + offsets[i];
    OIDO_LANES(i) out[i] = y[i];
  }
}

void oido_normalize(const oido_norm *norm, const float *row, float *out, uint32_t count) {
  _Alignas(OIDO_ALIGNMENT) float moments[8];
  OIDO_FASTEST(oido_moments)(row, count, moments);
  float share = oido_reciprocal((float)count);
  float mean = total(moments) * share;
  float variance = total(moments + 4) * share - mean * mean;
  float scale = oido_inverse_root(OIDO_MAX(variance, 0) + NORM_EPSILON);
  OIDO_FASTEST(oido_standardize)(norm, row, out, count, mean, scale);
}

// Floats of one sign are ordered like their bits.
int32_t oido_peak_bits_plain(const float *row, uint32_t count) {
  int32_t peak = 0;
  for (uint32_t i = 0; i < count; i++) peak = OIDO_MAX(peak, oido_bits(row[i]) & INT32_MAX);
  return peak;
}

void oido_round_row_plain(const float *row, int8_t *codes, uint32_t count, float gain) {
  for (uint32_t n = count / 16; n; n--, row += 16, codes += 16) {
    int8_t rounded[16];
    for (uint32_t i = 0; i < 16; i++) rounded[i] = (int8_t)oido_bits(row[i] * gain + OIDO_ROUNDER);
    memcpy(codes, rounded, sizeof rounded);
  }
}

float oido_quantize(const float *row, int8_t *codes, uint32_t count) {
  float peak = oido_from_bits(OIDO_WIDEST(oido_peak_bits)(row, count)) + LEAST_PEAK;
  float root = oido_inverse_root(peak);
  OIDO_WIDEST(oido_round_row)(row, codes, count, 127 * root * root);
  return peak * (1.0f / 127);
}

// As bits: the highest, unless all are negative, when their order is reversed.
int32_t oido_largest_bits_plain(const float *row, uint32_t count) {
  int32_t highest = INT32_MIN, lowest = INT32_MAX;
  for (uint32_t i = 0; i < count; i++) {
    highest = OIDO_MAX(highest, oido_bits(row[i]));
    lowest = OIDO_MIN(lowest, oido_bits(row[i]));
  }
  return highest < 0 ? lowest : highest;
}

float oido_largest(const float *row, uint32_t count) {
  return oido_from_bits(OIDO_FASTEST(oido_largest_bits)(row, count));
}

void oido_weigh_plain(const oido_piece *middle, float *scores, const float *weights, uint32_t count,
                      float shift, float sums[4]) {
  for (float *x = scores; x < scores + count; x += 4) OIDO_LANES(i) x[i] += shift;
  oido_apply_curve(middle - OIDO_CURVE_PIECES / 2, scores, count);
  float lanes[4] = {0};
  for (const float *x = scores; x < scores + count; x += 4) OIDO_LANES(i) lanes[i] += x[i];
  OIDO_LANES(i) sums[i] = lanes[i];
  oido_multiply_plain(scores, weights, scores, count);
}

float oido_weigh(const oido_piece *curve, float *scores, const float *weights, uint32_t count,
                 float peak) {
  _Alignas(OIDO_ALIGNMENT) float sums[4];
  OIDO_FASTEST(oido_weigh)(curve + OIDO_CURVE_PIECES / 2, scores, weights, count, 8 - peak, sums);
  return total(sums);
}

float oido_exponentiate(const oido_piece *curve, float *scores, uint32_t count) {
  float peak = oido_largest(scores, count), sums[4] = {0};
  for (float *x = scores; x < scores + count; x += 4) OIDO_LANES(i) x[i] += 8 - peak;
  oido_apply_curve(curve, scores, count);
  for (const float *x = scores; x < scores + count; x += 4) OIDO_LANES(i) sums[i] += x[i];
  return total(sums);
}

void oido_add_plain(const float *a, const float *b, float scale, float *out, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, a += 4, b += 4, out += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = (a[i] + b[i]) * scale;
    OIDO_LANES(i) out[i] = y[i];
  }
}

void oido_add(const float *a, const float *b, float scale, float *out, uint32_t count) {
  OIDO_FASTEST(oido_add)(a, b, scale, out, count);
}

void oido_subtract(const float *a, const float *b, float *out, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, a += 4, b += 4, out += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = a[i] - b[i];
    OIDO_LANES(i) out[i] = y[i];
  }
}

void oido_multiply_plain(const float *a, const float *b, float *out, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, a += 4, b += 4, out += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = a[i] * b[i];
    OIDO_LANES(i) out[i] = y[i];
  }
}

void oido_multiply_add_plain(const float *a, const float *b, float *out, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, a += 4, b += 4, out += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = a[i] * b[i] + out[i];
    OIDO_LANES(i) out[i] = y[i];
  }
}

void oido_multiply(const float *a, const float *b, float *out, uint32_t count) {
  OIDO_FASTEST(oido_multiply)(a, b, out, count);
}

void oido_multiply_add(const float *a, const float *b, float *out, uint32_t count) {
  OIDO_FASTEST(oido_multiply_add)(a, b, out, count);
}

void oido_add_reversed(float *row, const float *last, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, row += 4, last -= 4) {
    float y[4];
    OIDO_LANES(i) y[i] = row[i] + (last - 3)[3 - i];
    OIDO_LANES(i) row[i] = y[i];
  }
  for (uint32_t n = count % 4; n; n--) *row++ += *last--;
}

void oido_rectify(float *row, uint32_t count) {
  for (uint32_t n = count / 4; n; n--, row += 4) {
    OIDO_LANES(i) row[i] = oido_from_bits(OIDO_MAX(oido_bits(row[i]), 0));
  }
}

void oido_gate_plain(const float *values, const float *gates, int16_t *out, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    out[i] = (int16_t)oido_round(values[i] * gates[i], INT16_MIN, INT16_MAX);
  }
}

void oido_widen_plain(const int16_t *row, const float *scales, const float *biases, float *out,
                      uint32_t count) {
  for (uint32_t i = 0; i < count; i++) out[i] = row[i] * scales[i] + biases[i];
}
