#include "filters.h"

#define EACH_LANE(i) for (uint32_t i = 0; i < OIDO_FILTER_LANES; i++)
#define HIGHEST_WIDE_CODE (127 * 256)

// Sums are unsigned so that a file with oversized weights gives wrong results, not undefined ones.
static inline int16_t shifted(uint32_t sum, int32_t least) {
  int32_t value = OIDO_MAX((int32_t)sum >> 15, least);
  return (int16_t)OIDO_MIN(value, INT16_MAX);
}

void oido_depthwise_plain(const int16_t *rows, const int16_t *weights, int16_t *out,
                          uint32_t channels, uint32_t taps) {
  for (size_t first = 0; first < channels; first += OIDO_FILTER_LANES) {
    uint32_t sums[OIDO_FILTER_LANES] = {0};
    for (size_t tap = 0, at = first; tap < taps; tap++, at += channels) {
      EACH_LANE(i) sums[i] += (uint32_t)(rows[at + i] * weights[at + i]);
    }
    EACH_LANE(i) out[first + i] = shifted(sums[i], INT16_MIN);
  }
}

void oido_spread_plain(const int16_t *patch, const int16_t *weights, int16_t *out,
                       uint32_t channels) {
  for (; channels; channels -= OIDO_FILTER_LANES, out += OIDO_FILTER_LANES) {
    uint32_t sums[OIDO_FILTER_LANES] = {0};
    for (uint32_t tap = 0; tap < OIDO_PATCH_TAPS; tap++, weights += OIDO_FILTER_LANES) {
      EACH_LANE(i) sums[i] += (uint32_t)(patch[tap] * weights[i]);
    }
    EACH_LANE(i) out[i] = shifted(sums[i], 0);
  }
}

int32_t oido_highest_plain(const int16_t *row, uint32_t count) {
  int16_t highest = 0;
  for (uint32_t i = 0; i < count; i++) highest = OIDO_MAX(highest, row[i]);
  return highest;
}

void oido_narrow_plain(const int16_t *restrict row, int8_t *restrict codes, uint32_t count,
                       int32_t gain, uint32_t shift) {
  for (uint32_t i = 0; i < count; i++) codes[i] = (int8_t)(((row[i] * gain >> shift) + 128) >> 8);
}

float oido_narrow(const int16_t *row, int8_t *codes, uint32_t count) {
  int32_t peak = OIDO_FASTEST(oido_highest)(row, count);
  // The shift leaves the gain with 15 bits.
  uint32_t shift = 31 - (uint32_t)__builtin_clz((uint32_t)peak | 1);
  OIDO_FASTEST(oido_narrow)(row, codes, count, (HIGHEST_WIDE_CODE << shift) / OIDO_MAX(peak, 1),
                            shift);
  return (float)peak * (1.0f / 127);
}
