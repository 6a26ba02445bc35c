// Samples to log-mel features, as training/features.py or a published model computes them.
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

// A stem reads up to this many hops from before its chunk.
#define OIDO_HISTORY_HOPS 3u

// A level is the natural logarithm of a band's power, times this.
#define OIDO_LEVEL_NAT 1024

#define OIDO_FRONT_END_SCRATCH_FLOATS (2 * OIDO_FFT)

typedef struct {
  float re;
  float im;
} oido_complex;

typedef struct {
  uint16_t first_bin;
  uint16_t bins;
} oido_band;

// A feature's code, or a level, is log2(power + floor) * gain + offset. A code stands for code *
// step.
typedef struct {
  float floor;
  float gain;
  float offset;
  float step;
} oido_feature_scale;

// A level is normalised to (level - mean) * gain.
typedef struct {
  float means[OIDO_BANDS];
  float gains[OIDO_BANDS];
} oido_statistics;

typedef struct {
  const oido_feature_scale *scale;
  const float *window;
  const oido_complex *twiddles;  // e^(-2 pi i k / 512), for k below 384
  const oido_band *bands;
  const float *weights;  // of each band's bins in turn
  // A centred front end has hop m around sample 160 m, rather than before sample 160 (m + 1). It
  // gives levels, which must be normalised: by `statistics`, or if NULL by the utterance's own.
  bool centred;
  float preemphasis;
  const oido_statistics *statistics;
} oido_front_end_tables;

void oido_read_front_end(oido_reader *reader, const uint32_t *values, bool centred,
                         oido_front_end_tables *tables);

// One radix-4 pass of Stockham's transform of 256 points, which leaves its output in order.
typedef void oido_transform_kernel(const oido_complex *from, oido_complex *to, uint32_t run,
                                   const oido_complex *twiddles);
oido_transform_kernel oido_transform_pass_plain, oido_transform_pass_pie;

void oido_samples_to_floats(const int16_t *samples, uint32_t count, float *out);

// Takes `share` of the sample before it from each. `previous` is that of the first, and is updated.
void oido_emphasize(const int16_t *samples, uint32_t count, float share, float *previous,
                    float *out);

// Both take samples that have been pre-emphasised. The second is for a centred front end.
void oido_log_mel(const oido_front_end_tables *tables, const float samples[OIDO_WINDOW],
                  int8_t codes[OIDO_BANDS], float *scratch);
void oido_log_levels(const oido_front_end_tables *tables, const float samples[OIDO_WINDOW],
                     int16_t levels[OIDO_BANDS], float *scratch);

#endif
