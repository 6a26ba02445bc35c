#include "levels.h"

#include "maths.h"
#include "rows.h"

// The loudest 40 ms of ordinary speech are near -15 dBFS, and training varies that by 12 dB. A turn
// that peaks between -21 and -6 dBFS is left alone; any other is brought to the nearer of those.
#define FULL_SCALE (32768.0f * 32768.0f)
#define FAINTEST_PEAK (0.008f * FULL_SCALE)
#define LOUDEST_PEAK (0.25f * FULL_SCALE)
#define GREATEST_GAIN 4096.0f  // 36 dB

#define DEVIATION_EPSILON (1e-5f * OIDO_LEVEL_NAT)

// That of a power of 2^-24, which the published models add to each band's.
#define FLOOR_LEVEL (-17035)

// A nat is 8.7 half decibels.
#define CODES_PER_8192_LEVELS 69

void oido_add_samples(oido_loudness *loudness, const int16_t *samples, uint32_t count) {
  oido_loudness totals = *loudness;
  for (uint32_t i = 0; i < count; i++) {
    totals.sum += samples[i];
    totals.squares += (uint32_t)(samples[i] * samples[i]);
  }
  *loudness = totals;
}

void oido_track_loudness(oido_loudness *loudness) {
  float mean = (float)loudness->sum * (1.0f / OIDO_FRAME_SAMPLES);
  float variance =
      (float)(int32_t)(loudness->squares >> 9) * (512.0f / OIDO_FRAME_SAMPLES) - mean * mean;
  *loudness = (oido_loudness){0, 0, OIDO_MAX(loudness->loudest, variance)};
}

int32_t oido_level_gain(const oido_loudness *loudness) {
  float peak = OIDO_MAX(loudness->loudest, FAINTEST_PEAK / GREATEST_GAIN);
  float wanted = OIDO_MIN(OIDO_MAX(peak, FAINTEST_PEAK), LOUDEST_PEAK);
  return oido_round((oido_log(wanted) - oido_log(peak)) * OIDO_LEVEL_NAT, INT16_MIN, INT16_MAX);
}

static void standardize(const oido_statistics *statistics, int16_t *levels, uint32_t hops) {
  for (; hops; hops--) {
    for (uint32_t band = 0; band < OIDO_BANDS; band += 4, levels += 4) {
      const float *means = statistics->means + band, *gains = statistics->gains + band;
      float features[4];
      OIDO_LANES(i) features[i] = (levels[i] - means[i]) * gains[i];
      OIDO_LANES(i) levels[i] = (int16_t)oido_round(features[i], -INT16_MAX, INT16_MAX);
    }
  }
}

// The level of a power and the floor together.
static int32_t with_floor(int32_t level) {
  // 1024 ln(1 + e^(-i / 4)).
  static const int16_t EXCESS[33] = {710, 590, 485, 396, 321, 258, 206, 164, 130, 103, 81,
                                     63,  50,  39,  30,  24,  19,  15,  11,  9,   7,   5,
                                     4,   3,   3,   2,   2,   1,   1,   1,   1,   0,   0};
  int32_t higher = OIDO_MAX(level, FLOOR_LEVEL), lower = OIDO_MIN(level, FLOOR_LEVEL);
  int32_t gap = OIDO_MIN(higher - lower, 32 * 256 - 1);
  const int16_t *excess = EXCESS + (gap >> 8);
  return higher + excess[0] - ((excess[0] - excess[1]) * (gap & 255) >> 8);
}

void oido_normalize_levels(const oido_statistics *statistics, int32_t gain, int16_t *levels,
                           uint32_t hops) {
  for (int16_t *level = levels; level < levels + hops * OIDO_BANDS; level++) {
    *level = (int16_t)with_floor(*level + gain);
  }
  standardize(statistics, levels, hops);
}

void oido_normalize_utterance(int16_t *levels, uint32_t hops) {
  const int16_t *end = levels + hops * OIDO_BANDS;
  int32_t sums[OIDO_BANDS] = {0};
  for (const int16_t *hop = levels; hop < end; hop += OIDO_BANDS) {
    for (uint32_t band = 0; band < OIDO_BANDS; band++) sums[band] += hop[band];
  }
  // The whole part of a mean is exact, so a band that never changes gives zeros.
  oido_statistics statistics;
  float *squares = statistics.gains;
  for (uint32_t band = 0; band < OIDO_BANDS; band++) {
    float rest = (float)(sums[band] % (int32_t)hops) * oido_reciprocal((float)hops);
    statistics.means[band] = (float)(sums[band] / (int32_t)hops) + rest;
    squares[band] = 0;
  }
  for (const int16_t *hop = levels; hop < end; hop += OIDO_BANDS) {
#pragma GCC unroll 4
    for (uint32_t band = 0; band < OIDO_BANDS; band++) {
      float difference = hop[band] - statistics.means[band];
      squares[band] += difference * difference;
    }
  }
  for (uint32_t band = 0; band < OIDO_BANDS; band++) {
    float variance = squares[band] * oido_reciprocal((float)(hops - 1));
    float deviation = variance * oido_inverse_root(variance);
    statistics.gains[band] = oido_reciprocal((deviation + DEVIATION_EPSILON) * OIDO_FEATURE_STEP);
  }
  standardize(&statistics, levels, hops);
}

void oido_levels_to_codes(const int16_t *levels, int8_t codes[OIDO_FRAME_FEATURES]) {
  for (uint32_t i = 0; i < OIDO_FRAME_FEATURES; i++) {
    int32_t code = OIDO_MAX(levels[i] - FLOOR_LEVEL, 0) * CODES_PER_8192_LEVELS / 8192;
    codes[i] = (int8_t)(OIDO_MIN(code, 254) - 127);
  }
}
