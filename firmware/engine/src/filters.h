// Convolutions in 16 bits, eight channels at a time. Arrays lie at multiples of 16 bytes.
//
// An output is its sum of products shifted right by 15, and then clamped to 16 bits. The sizes of
// one channel's weights must add up to less than 65536, so that the sum fits in 32 bits.
#ifndef OIDO_FILTERS_H
#define OIDO_FILTERS_H

#include "base.h"

#define OIDO_FILTER_LANES 8u
#define OIDO_PATCH_TAPS 10u

// out[c] = the sum over taps of rows[tap][c] * weights[tap][c]. Two rows more of each must be
// readable.
typedef void oido_depthwise_kernel(const int16_t *rows, const int16_t *weights, int16_t *out,
                                   uint32_t channels, uint32_t taps);
oido_depthwise_kernel oido_depthwise_plain, oido_depthwise_pie;

// out[c] = the sum over taps of patch[tap] * weights[c / 8][tap][c % 8], or 0 if that is less.
// `patch` has room for 16, and 32 bytes after the weights must be readable.
typedef void oido_spread_kernel(const int16_t *patch, const int16_t *weights, int16_t *out,
                                uint32_t channels);
oido_spread_kernel oido_spread_plain, oido_spread_pie;

// Rounds values that aren't negative to 0..127, and returns the scale. `count` is a multiple of 16,
// and 32 bytes after the row must be readable.
float oido_narrow(const int16_t *row, int8_t *codes, uint32_t count);

// Its two loops. A code is ((value * gain >> shift) + 128) / 256.
int32_t oido_highest_plain(const int16_t *row, uint32_t count);
int32_t oido_highest_pie(const int16_t *row, uint32_t count);
void oido_narrow_plain(const int16_t *row, int8_t *codes, uint32_t count, int32_t gain,
                       uint32_t shift);
void oido_narrow_pie(const int16_t *row, int8_t *codes, uint32_t count, int32_t gain,
                     uint32_t shift);

#endif
