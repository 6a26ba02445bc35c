// Matrices of codebook indices, and their products with some frames.
//
// The file holds each group of 128 weights after a Walsh-Hadamard rotation. That rotation is its
// own inverse and keeps dot products, so it is applied to a frame instead: once, however many rows
// and matrices then read the frame.
#ifndef OIDO_WHISTLE_MATRIX_H
#define OIDO_WHISTLE_MATRIX_H

#include "stored.h"
#include "whistle_kernels.h"

// The most frames that share one reading of the weights.
#define WHISTLE_BATCH 20u

typedef struct {
  const uint8_t *tiles;  // [block of 16 rows][group]: 16 norms, then 16 rows of indices
  uint32_t groups;
  uint32_t bits;
} whistle_matrix;

// Frames after the rotation, each group rounded with a scale of its own.
typedef struct {
  int8_t *codes;  // [group][frame][128]
  float *scales;  // [group][frame]
  uint32_t frames;
} whistle_input;

typedef struct {
  whistle_codebook two_bits;
  whistle_codebook four_bits;
  _Alignas(OIDO_ALIGNMENT) whistle_sum sums[WHISTLE_BATCH * OIDO_BLOCK_ROWS];
  float group[WHISTLE_GROUP];
  const uint8_t *requested;  // of the cache's preloader, up to here
  const uint8_t *limit;      // the end of the record that is being read
} whistle_multiplier;

// Pads the rows to 16 and the columns to 128, as the file does.
whistle_matrix oido_whistle_read_matrix(oido_reader *reader, uint32_t rows, uint32_t columns);

// Makes `row` times `gain` one of the input's frames.
void oido_whistle_rotate(whistle_multiplier *multiplier, const float *row, uint32_t count,
                         float gain, const whistle_input *input, uint32_t frame);

// Has the weights that follow `at` in its record brought into the cache in the background.
void oido_whistle_look_ahead(whistle_multiplier *multiplier, const void *at);

// out[frame * stride + i] = row `first` + i of the matrix times that frame, for i below `rows`.
// `first` is a multiple of 16, and `rows` is rounded up to one.
void oido_whistle_multiply(whistle_multiplier *multiplier, const whistle_matrix *matrix,
                           uint32_t first, uint32_t rows, const whistle_input *input, float *out,
                           uint32_t stride);

// The first `count` weights of one row, times `gain`.
void oido_whistle_look_up(whistle_multiplier *multiplier, const whistle_matrix *matrix,
                          uint32_t row, float gain, float *out, uint32_t count);

#endif
