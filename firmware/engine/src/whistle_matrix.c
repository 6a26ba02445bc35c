#include "whistle_matrix.h"

#include "port.h"
#include "rows.h"
#include "whistle_rows.h"

#define NORMS_BYTES (OIDO_BLOCK_ROWS * sizeof(uint16_t))

// 1 / sqrt(128), which the butterflies leave out.
#define ROTATION_GAIN 0.088388348f

#define LEAD_BYTES 16384
#define REQUEST_BYTES 6144

static uint32_t row_bytes(const whistle_matrix *matrix) { return WHISTLE_GROUP * matrix->bits / 8; }

static uint32_t tile_bytes(const whistle_matrix *matrix) {
  return NORMS_BYTES + OIDO_BLOCK_ROWS * row_bytes(matrix);
}

static const uint8_t *first_tile(const whistle_matrix *matrix, uint32_t row) {
  return matrix->tiles + row / OIDO_BLOCK_ROWS * matrix->groups * tile_bytes(matrix);
}

static const whistle_codebook *codebook(const whistle_multiplier *multiplier,
                                        const whistle_matrix *matrix) {
  return matrix->bits == 2 ? &multiplier->two_bits : &multiplier->four_bits;
}

// A norm has six bits of exponent and ten of fraction, so every positive half float is exact.
static float norm_at(const uint8_t *tile, uint32_t row) {
  return oido_from_bits((((const uint16_t *)tile)[row] << 13) + (80 << 23));
}

whistle_matrix oido_whistle_read_matrix(oido_reader *reader, uint32_t rows, uint32_t columns) {
  whistle_matrix matrix = {.groups = OIDO_DIVIDE_UP(columns, WHISTLE_GROUP)};
  const uint32_t *bits = oido_read(reader, 1, sizeof *bits);
  if (oido_require(reader, !reader->failed && (*bits == 2 || *bits == 4))) {
    matrix.bits = *bits;
    uint32_t blocks = OIDO_DIVIDE_UP(rows, OIDO_BLOCK_ROWS);
    matrix.tiles = oido_read(reader, blocks, matrix.groups * tile_bytes(&matrix));
  }
  return matrix;
}

// Transforms every set of `size` values that lie `stride` apart.
static inline __attribute__((always_inline)) void butterflies(const float *from, float *to,
                                                              uint32_t size, uint32_t stride) {
  for (uint32_t start = 0; start < WHISTLE_GROUP; start += size * stride) {
    const float *in = from + start;
    float *out = to + start;
#pragma GCC unroll 1
    for (uint32_t n = stride; n; n--, in++, out++) {
      float values[8];
      UNROLLED(i, size) values[i] = in[i * stride];
      UNROLLED(level, size / 4 + 1) UNROLLED(i, size) {
        uint32_t other = i | 1u << level;
        float sum = values[i] + values[other], difference = values[i] - values[other];
        if (other != i) values[i] = sum, values[other] = difference;
      }
      UNROLLED(i, size) out[i * stride] = values[i];
    }
  }
}

static void transform(const float *from, float *to) {
  butterflies(from, to, 4, 32);
  butterflies(to, to, 4, 8);
  butterflies(to, to, 8, 1);
}

void oido_whistle_rotate(whistle_multiplier *multiplier, const float *row, uint32_t count,
                         float gain, const whistle_input *input, uint32_t frame) {
  float *group = multiplier->group;
  for (uint32_t at = 0; at < count; at += WHISTLE_GROUP, frame += input->frames) {
    const float *values = row + at;
    if (count - at < WHISTLE_GROUP) {
      memset(group, 0, sizeof multiplier->group);
      values = memcpy(group, values, (count - at) * sizeof(float));
    }
    transform(values, group);
    float scale = oido_quantize(group, input->codes + frame * WHISTLE_GROUP, WHISTLE_GROUP);
    input->scales[frame] = scale * gain * ROTATION_GAIN;
  }
}

void oido_whistle_look_ahead(whistle_multiplier *multiplier, const void *at) {
  uintptr_t ahead = (uintptr_t)multiplier->requested - (uintptr_t)at;
  if (ahead > LEAD_BYTES) ahead = 0;
  if (ahead > LEAD_BYTES - REQUEST_BYTES) return;
  const uint8_t *start = (const uint8_t *)at + ahead;
  ptrdiff_t bytes = OIDO_MIN((ptrdiff_t)(LEAD_BYTES - ahead), multiplier->limit - start);
  if (bytes <= 0) return;
  oido_port_preload(start, (size_t)bytes);
  multiplier->requested = start + bytes;
}

static inline __attribute__((always_inline)) void scale_sums(const whistle_sum *sums,
                                                             const uint8_t *tile, float step,
                                                             const float *scales, uint32_t frames,
                                                             float *out, uint32_t stride,
                                                             bool add) {
  for (uint32_t row = 0; row < OIDO_BLOCK_ROWS; row += 4) {
    float norms[4];
    OIDO_LANES(i) norms[i] = norm_at(tile, row + i) * step;
    const whistle_sum *sum = sums + row;
    const float *scale = scales;
    float *target = out + row;
    for (uint32_t n = frames; n; n--, sum += OIDO_BLOCK_ROWS, scale++, target += stride) {
      float values[4];
      OIDO_LANES(i) values[i] = (float)(int32_t)sum[i] * (norms[i] * *scale);
      if (add) OIDO_LANES(i) values[i] += target[i];
      OIDO_LANES(i) target[i] = values[i];
    }
  }
}

void oido_whistle_multiply(whistle_multiplier *multiplier, const whistle_matrix *matrix,
                           uint32_t first, uint32_t rows, const whistle_input *input, float *out,
                           uint32_t stride) {
  const whistle_codebook *book = codebook(multiplier, matrix);
  const uint8_t *tile = first_tile(matrix, first);
  uint32_t frames = input->frames, bytes = tile_bytes(matrix);
  whistle_sum *sums = multiplier->sums;
  for (uint32_t row = 0; row < rows; row += OIDO_BLOCK_ROWS) {
    oido_whistle_look_ahead(multiplier, tile);
    for (uint32_t group = 0; group < matrix->groups; group++, tile += bytes) {
      const int8_t *codes = input->codes + group * frames * WHISTLE_GROUP;
      const float *scales = input->scales + group * frames;
      oido_codebook_sums(book, tile + NORMS_BYTES, codes, frames, sums);
      if (group) {
        scale_sums(sums, tile, book->step, scales, frames, out + row, stride, true);
      } else {
        scale_sums(sums, tile, book->step, scales, frames, out + row, stride, false);
      }
    }
  }
}

void oido_whistle_look_up(whistle_multiplier *multiplier, const whistle_matrix *matrix,
                          uint32_t row, float gain, float *out, uint32_t count) {
  const whistle_codebook *book = codebook(multiplier, matrix);
  const uint8_t *tile = first_tile(matrix, row);
  uint32_t within = row % OIDO_BLOCK_ROWS, bits = matrix->bits;
  float *group = multiplier->group;
  for (uint32_t at = 0; at < count; at += WHISTLE_GROUP, tile += tile_bytes(matrix)) {
    const uint8_t *indices = tile + NORMS_BYTES + within * row_bytes(matrix);
    float scale = norm_at(tile, within) * book->step * gain * ROTATION_GAIN;
    for (uint32_t i = 0; i < WHISTLE_GROUP; i++) {
      group[i] = book->of_byte[indices[i * bits / 8]][i % (8 / bits)] * scale;
    }
    transform(group, group);
    memcpy(out + at, group, OIDO_MIN(count - at, WHISTLE_GROUP) * sizeof(float));
  }
}
