// Float work on one frame that only Whistle needs. As in rows.h, sums are added in a fixed order.
// Counts are multiples of 8.
#ifndef OIDO_WHISTLE_ROWS_H
#define OIDO_WHISTLE_ROWS_H

#include "rows.h"

#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (uint32_t i = 0; i < (count); i++)

float oido_whistle_dot(const float *a, const float *b, uint32_t count);

// What brings a row whose squares have this sum to a root mean square of 1.
float oido_whistle_unit_gain(float squares, uint32_t count);

// out = the row at a root mean square of 1, times `gains`. `out` may be `row`.
void oido_whistle_normalize(const float *gains, const float *row, float *out, uint32_t count);

// out = the sum of `terms` rows, which lie one after another, each times its weight.
void oido_whistle_blend(const float *rows, const float *weights, uint32_t terms, float *out,
                        uint32_t count);

// Replaces `row` by the sum over j of taps[j] times the row that was given j * spacing positions
// ago. `past` keeps (taps - 1) * spacing + 1 rows, and needs no clearing.
typedef struct {
  uint32_t taps;
  uint32_t spacing;
} whistle_filter;

void oido_whistle_filter(whistle_filter filter, const float *taps, float *past, uint32_t position,
                         float *row, uint32_t count);

static inline uint32_t whistle_past_rows(whistle_filter filter) {
  return (filter.taps - 1) * filter.spacing + 1;
}

#endif
