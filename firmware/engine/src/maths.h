// The exponential and the logarithm to about a millionth, with the same bits on every processor.
#ifndef OIDO_MATHS_H
#define OIDO_MATHS_H

#include "base.h"

#define OIDO_LN_2 0.69314718f

// For a value of at most 87. Below -87 it is 0.
static inline float oido_exp(float value) {
  if (value < -87) return 0;
  int32_t doublings = oido_round(value * (1 / OIDO_LN_2), -126, 126);
  float x = value - (float)doublings * OIDO_LN_2;
  float tail = 1.0f / 24 + x * (1.0f / 120 + x * (1.0f / 720));
  return (1 + x * (1 + x * (0.5f + x * (1.0f / 6 + x * tail)))) *
         oido_from_bits((doublings + 127) << 23);
}

// For a positive value. A rough guess from the float's bits, corrected by a series.
static inline float oido_log(float value) {
  float guess = ((float)oido_bits(value) * 0x1p-23f - 126.957f) * OIDO_LN_2;
  float x = value * oido_exp(-guess) - 1;
  return guess + x * (1 + x * (x * (1.0f / 3) - 0.5f));
}

#endif
