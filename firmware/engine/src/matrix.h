// Matrices as the model file stores them, and their products with a chunk of frames.
#ifndef OIDO_MATRIX_H
#define OIDO_MATRIX_H

#include "kernels.h"
#include "stored.h"

// A layout is a matrix's bits, plus this if its columns are padded to 16 rather than 32. Its
// four-bit codes are then paired rather than grouped.
#define OIDO_TIGHT 16u

typedef struct {
  const uint8_t *blocks;
  uint32_t rows;     // a multiple of 16
  uint32_t columns;  // likewise
  uint16_t bits;     // 4 or 8
  bool grouped;
} oido_matrix;

typedef struct {
  const uint8_t *start;
  const uint8_t *end;
} oido_span;

// Keeps the cache's preloader ahead of the products. Weights are stored in the order of their use,
// so what follows a block in its module, and then the next module, is what will be needed.
typedef struct {
  oido_span wanted;     // what is yet to be requested of this module
  oido_span following;  // and of the next
  const uint8_t *following_start;
} oido_preloader;

// Reads `count` matrices of one shape, padding the rows and columns as the file does.
oido_matrix oido_read_matrices(oido_reader *reader, uint32_t count, uint32_t rows, uint32_t columns,
                               uint32_t layout);

// The matrix that lies `index` places after `first`.
oido_matrix oido_matrix_at(const oido_matrix *first, uint32_t index);

static inline oido_span oido_matrix_span(const oido_matrix *matrix) {
  return (oido_span){matrix->blocks, oido_matrix_at(matrix, 1).blocks};
}

// Some of a matrix's rows, in whole blocks.
oido_matrix oido_matrix_rows(const oido_matrix *matrix, uint32_t first, uint32_t count);

// Moves on to the module that was `following`.
void oido_preloader_advance(oido_preloader *preloader, oido_span following);

// Keeps the bus busy through a pause, after which the weights at `next` will be used.
void oido_preloader_pause(oido_preloader *preloader, const uint8_t *next);

// Asks for as much of the span as a pause may.
void oido_preload(oido_span span);

// As oido_product(), for every block of the matrix.
void oido_matrix_product(const oido_matrix *matrix, const oido_frames *frames, float *out,
                         uint32_t out_stride, bool add, int64_t *sums, oido_preloader *preloader);

#endif
