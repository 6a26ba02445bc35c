#include "whistle_rows.h"

#define NORM_EPSILON 1e-6f

float oido_whistle_dot(const float *a, const float *b, uint32_t count) {
  float sums[4] = {0};
  for (uint32_t n = count / 4; n; n--, a += 4, b += 4) OIDO_LANES(i) sums[i] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

float oido_whistle_unit_gain(float squares, uint32_t count) {
  return oido_inverse_root(squares * oido_reciprocal((float)count) + NORM_EPSILON);
}

void oido_whistle_normalize(const float *gains, const float *row, float *out, uint32_t count) {
  float gain = oido_whistle_unit_gain(oido_whistle_dot(row, row, count), count);
  for (uint32_t n = count / 4; n; n--, row += 4, gains += 4, out += 4) {
    float scaled[4];
    OIDO_LANES(i) scaled[i] = row[i] * gain * gains[i];
    OIDO_LANES(i) out[i] = scaled[i];
  }
}

void oido_whistle_blend(const float *rows, const float *weights, uint32_t terms, float *out,
                        uint32_t count) {
  for (const float *end = out + count; out < end; rows += 8, out += 8) {
    float sums[8] = {0};
    const float *row = rows, *weight = weights;
    for (uint32_t n = terms; n; n--, row += count, weight++) {
      UNROLLED(i, 8) sums[i] += row[i] * *weight;
    }
    UNROLLED(i, 8) out[i] = sums[i];
  }
}

void oido_whistle_filter(whistle_filter filter, const float *taps, float *past, uint32_t position,
                         float *row, uint32_t count) {
  uint32_t kept = whistle_past_rows(filter);
  memcpy(past + position % kept * count, row, count * sizeof *row);
  oido_multiply(row, taps, row, count);
  for (uint32_t tap = 1; tap < filter.taps && tap * filter.spacing <= position; tap++) {
    const float *earlier = past + (position - tap * filter.spacing) % kept * count;
    oido_multiply_add(earlier, taps + tap * count, row, count);
  }
}
