// Normalises the log-mel levels of a centred front end, as the published models expect them.
#ifndef OIDO_LEVELS_H
#define OIDO_LEVELS_H

#include "front_end.h"

// What a code of 1 stands for once a level has been normalised.
#define OIDO_FEATURE_STEP (1.0f / 2048)

// Follows how loud a turn is, for a model that is sensitive to that. It starts as all zeros.
typedef struct {
  int32_t sum;       // of the present frame's samples
  uint64_t squares;  // likewise
  float loudest;     // the variance of the loudest frame so far
} oido_loudness;

void oido_add_samples(oido_loudness *loudness, const int16_t *samples, uint32_t count);

// After each frame of 40 ms.
void oido_track_loudness(oido_loudness *loudness);

// What to add to each level, to bring the turn within the range that models are trained on.
int32_t oido_level_gain(const oido_loudness *loudness);

// These two work in place, on [hop][band]. The first adds the published floor after the gain, so
// its front end's own floor must be far lower.
void oido_normalize_levels(const oido_statistics *statistics, int32_t gain, int16_t *levels,
                           uint32_t hops);

// By the mean and deviation of each band over these hops, of which there must be two or more.
void oido_normalize_utterance(int16_t *levels, uint32_t hops);

// A frame's levels in the half decibels that oido_track_activity() takes.
void oido_levels_to_codes(const int16_t *levels, int8_t codes[OIDO_FRAME_FEATURES]);

#endif
