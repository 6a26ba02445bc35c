#include "front_end.h"

// The 512 real samples are transformed as 256 complex ones.
#define POINTS (OIDO_FFT / 2)

void oido_read_front_end(oido_reader *reader, uint32_t weights, oido_front_end_tables *tables) {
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
}

static inline oido_complex times(float re, float im, oido_complex by) {
  return (oido_complex){re * by.re - im * by.im, re * by.im + im * by.re};
}

// One radix-4 pass of Stockham's transform, which leaves its output in order.
static void transform_pass(const oido_complex *restrict from, oido_complex *restrict to,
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

// Within 0.008, which is a twentieth of a feature's step.
static float rough_log2(float value) {
  float linear = (float)oido_bits(value) * 0x1p-23f - 127;
  float fraction = (float)(oido_bits(value) & 0x7FFFFF) * 0x1p-23f;
  return linear + 0.346607f * fraction * (1 - fraction);
}

void oido_log_mel(const oido_front_end_tables *tables, const int16_t samples[OIDO_WINDOW],
                  int8_t codes[OIDO_BANDS], float *scratch) {
  oido_complex *z = (oido_complex *)scratch, *other = z + POINTS;
  const float *window = tables->window;
  for (uint32_t i = 0; i < OIDO_WINDOW / 2; i += 2, samples += 4, window += 4) {
    oido_complex first = {samples[0] * window[0], samples[1] * window[1]};
    z[i + 1] = (oido_complex){samples[2] * window[2], samples[3] * window[3]};
    z[i] = first;
  }
  memset(z + OIDO_WINDOW / 2, 0, (OIDO_FFT - OIDO_WINDOW) * sizeof(float));
  for (uint32_t run = 1; run < POINTS; run *= 16) {
    transform_pass(z, other, run, tables->twiddles);
    transform_pass(other, z, 4 * run, tables->twiddles);
  }
  float *power = scratch + OIDO_FFT;
  power_spectrum(z, power, tables->twiddles);

  oido_feature_scale scale = *tables->scale;
  const float *weight = tables->weights;
  for (uint32_t band = 0; band < OIDO_BANDS; band++) {
    const float *bin = power + tables->bands[band].first_bin;
    float sum = scale.floor;
    for (uint32_t n = tables->bands[band].bins; n; n--) sum += *bin++ * *weight++;
    codes[band] = (int8_t)oido_round(rough_log2(sum) * scale.gain + scale.offset, -127, 127);
  }
}
