#include "front_end.h"

#include "rows.h"

// The 512 real samples are transformed as 256 complex ones.
#define POINTS (OIDO_FFT / 2)

void oido_read_front_end(oido_reader *reader, const uint32_t *values, bool centred,
                         oido_front_end_tables *tables) {
  uint32_t weights = values[0];
  tables->scale = oido_read(reader, 1, sizeof(oido_feature_scale));
  tables->window = oido_read(reader, OIDO_WINDOW, sizeof(float));
  tables->twiddles = oido_read(reader, OIDO_FFT * 3 / 4, sizeof(oido_complex));
  tables->bands = oido_read(reader, OIDO_BANDS, sizeof(oido_band));
  tables->weights = oido_read(reader, weights, sizeof(float));
  for (uint32_t band = 0; band < OIDO_BANDS && !reader->failed; band++) {
    oido_band span = tables->bands[band];
    oido_require(reader, span.first_bin && span.first_bin + span.bins <= (int)POINTS);
    weights -= span.bins;
  }
  oido_require(reader, !weights);
  tables->centred = centred;
  if (!centred) return;
  const float *preemphasis = oido_read(reader, 1, sizeof(float));
  if (!reader->failed) tables->preemphasis = *preemphasis;
  if (values[1]) tables->statistics = oido_read(reader, 1, sizeof(oido_statistics));
}

void oido_samples_to_floats(const int16_t *samples, uint32_t count, float *out) {
  for (uint32_t n = count / 4; n; n--, samples += 4, out += 4) {
    float y[4];
    OIDO_LANES(i) y[i] = samples[i];
    OIDO_LANES(i) out[i] = y[i];
  }
  for (uint32_t n = count % 4; n; n--) *out++ = *samples++;
}

void oido_emphasize(const int16_t *samples, uint32_t count, float share, float *previous,
                    float *out) {
  oido_samples_to_floats(samples, count, out);
  float x[5] = {*previous};
  for (uint32_t n = count / 4; n; n--, out += 4, x[0] = x[4]) {
    OIDO_LANES(i) x[i + 1] = out[i];
    OIDO_LANES(i) out[i] = x[i + 1] - share * x[i];
  }
  for (uint32_t n = count % 4; n; n--, out++, x[0] = x[1]) {
    x[1] = *out;
    *out = x[1] - share * x[0];
  }
  *previous = x[0];
}

static inline oido_complex times(float re, float im, oido_complex by) {
  return (oido_complex){re * by.re - im * by.im, re * by.im + im * by.re};
}

void oido_transform_pass_plain(const oido_complex *restrict from, oido_complex *restrict to,
                               uint32_t run, const oido_complex *twiddles) {
  for (uint32_t start = 0; start < POINTS / 4; start += run) {
    oido_complex w1 = twiddles[2 * start], w2 = twiddles[4 * start], w3 = twiddles[6 * start];
    const oido_complex *x = from + start;
    oido_complex *y = to + 4 * start;
    for (uint32_t n = run; n; n--, x++, y++) {
      oido_complex a = x[0], b = x[POINTS / 4], c = x[POINTS / 2], d = x[3 * POINTS / 4];
      oido_complex even = {a.re + c.re, a.im + c.im}, odd = {b.re + d.re, b.im + d.im};
      oido_complex across = {a.re - c.re, a.im - c.im}, turned = {b.im - d.im, d.re - b.re};
      y[0] = (oido_complex){even.re + odd.re, even.im + odd.im};
      y[run] = times(across.re + turned.re, across.im + turned.im, w1);
      y[2 * run] = times(even.re - odd.re, even.im - odd.im, w2);
      y[3 * run] = times(across.re - turned.re, across.im - turned.im, w3);
    }
  }
}

// Four times the power of bins 1 to 255 of the real transform, from the complex one.
static void power_spectrum(const oido_complex *restrict z, float *restrict power,
                           const oido_complex *twiddles) {
  for (uint32_t bin = 1; bin <= POINTS / 2; bin++) {
    oido_complex a = z[bin], b = z[POINTS - bin];
    oido_complex even = {a.re + b.re, a.im - b.im};
    oido_complex odd = times(a.im + b.im, b.re - a.re, twiddles[bin]);
    oido_complex low = {even.re + odd.re, even.im + odd.im};
    oido_complex high = {even.re - odd.re, even.im - odd.im};
    power[bin] = low.re * low.re + low.im * low.im;
    power[POINTS - bin] = high.re * high.re + high.im * high.im;
  }
}

// A float's bits are nearly its logarithm. The error is f (1 - f) times a slow function of f, the
// fraction.
static inline float linear_log2(float value) { return (float)oido_bits(value) * 0x1p-23f - 127; }

static inline float fraction_of(float value) {
  return (float)(oido_bits(value) & 0x7FFFFF) * 0x1p-23f;
}

// Within 0.008, which is a twentieth of a code's step.
static inline float rough_log2(float value) {
  float fraction = fraction_of(value);
  return linear_log2(value) + 0.346607f * fraction * (1 - fraction);
}

// Within 0.0002.
static inline float fine_log2(float value) {
  float fraction = fraction_of(value);
  float bend = 0.4380732f + fraction * (0.0803073f * fraction - 0.2366934f);
  return linear_log2(value) + bend * fraction * (1 - fraction);
}

// Leaves each band's power, and the floor, at the start of `scratch`.
static void band_powers(const oido_front_end_tables *tables, const float *samples, float *scratch) {
  oido_complex *z = (oido_complex *)scratch, *other = z + POINTS;
  oido_multiply(samples, tables->window, scratch, OIDO_WINDOW);
  memset(z + OIDO_WINDOW / 2, 0, (OIDO_FFT - OIDO_WINDOW) * sizeof(float));
  for (uint32_t run = 1; run < POINTS; run *= 16) {
    OIDO_FASTEST(oido_transform_pass)(z, other, run, tables->twiddles);
    OIDO_FASTEST(oido_transform_pass)(other, z, 4 * run, tables->twiddles);
  }
  float *power = scratch + OIDO_FFT;
  power_spectrum(z, power, tables->twiddles);

  const float *weight = tables->weights;
  for (uint32_t band = 0; band < OIDO_BANDS; band++) {
    const float *bin = power + tables->bands[band].first_bin;
    float sum = tables->scale->floor;
    for (uint32_t n = tables->bands[band].bins; n; n--) sum += *bin++ * *weight++;
    scratch[band] = sum;
  }
}

void oido_log_mel(const oido_front_end_tables *tables, const float samples[OIDO_WINDOW],
                  int8_t codes[OIDO_BANDS], float *scratch) {
  band_powers(tables, samples, scratch);
  oido_feature_scale scale = *tables->scale;
  for (uint32_t band = 0; band < OIDO_BANDS; band += 4, scratch += 4) {
    float logs[4];
    OIDO_LANES(i) logs[i] = rough_log2(scratch[i]) * scale.gain + scale.offset;
    OIDO_LANES(i) codes[band + i] = (int8_t)oido_round(logs[i], -127, 127);
  }
}

void oido_log_levels(const oido_front_end_tables *tables, const float samples[OIDO_WINDOW],
                     int16_t levels[OIDO_BANDS], float *scratch) {
  band_powers(tables, samples, scratch);
  oido_feature_scale scale = *tables->scale;
  for (uint32_t band = 0; band < OIDO_BANDS; band += 4, scratch += 4) {
    float logs[4];
    OIDO_LANES(i) logs[i] = fine_log2(scratch[i]) * scale.gain + scale.offset;
    OIDO_LANES(i) levels[band + i] = (int16_t)oido_round(logs[i], -INT16_MAX, INT16_MAX);
  }
}
