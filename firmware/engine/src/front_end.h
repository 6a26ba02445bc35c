// Samples to log-mel features, as training/features.py computes them.
#ifndef OIDO_FRONT_END_H
#define OIDO_FRONT_END_H

#include "stored.h"

#define OIDO_HOP 160u
#define OIDO_WINDOW 400u
#define OIDO_FFT 512u
#define OIDO_BANDS 80u
#define OIDO_HOPS_PER_FRAME 4u
#define OIDO_FRAME_SAMPLES (OIDO_HOP * OIDO_HOPS_PER_FRAME)
#define OIDO_FRAME_FEATURES (OIDO_BANDS * OIDO_HOPS_PER_FRAME)

// The 40 ms frames that are kept from before speech begins. With 6, two in a hundred more spoken
// orders were missed. A chunk is always longer.
#define OIDO_PRE_ROLL_FRAMES 10u

#define OIDO_FRONT_END_SCRATCH_FLOATS (2 * OIDO_FFT)

typedef struct {
  float re;
  float im;
} oido_complex;

typedef struct {
  uint16_t first_bin;
  uint16_t bins;
} oido_band;

// A feature's code is log2(power + floor) * gain + offset, and it stands for code * step.
typedef struct {
  float floor;
  float gain;
  float offset;
  float step;
} oido_feature_scale;

typedef struct {
  const oido_feature_scale *scale;
  const float *window;
  const oido_complex *twiddles;  // e^(-2 pi i k / 512), for k below 384
  const oido_band *bands;
  const float *weights;  // of each band's bins in turn
} oido_front_end_tables;

void oido_read_front_end(oido_reader *reader, uint32_t weights, oido_front_end_tables *tables);

void oido_log_mel(const oido_front_end_tables *tables, const int16_t samples[OIDO_WINDOW],
                  int8_t codes[OIDO_BANDS], float *scratch);

#endif
