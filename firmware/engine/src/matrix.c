#include "matrix.h"

#include "port.h"

#define MAX_ROWS 8192u

// During a product the preloader runs little more than a block ahead, so that a product which waits
// on the bus leaves it the most to do through the float work that follows. That much, twice over,
// has to fit in the 64 KB cache, or new lines would push out those that are still waiting.
#define PAUSE_LEAD_BYTES 28672
#define REQUEST_BYTES 3072

static uint32_t multiplier_bytes(const oido_matrix *matrix) {
  return matrix->grouped ? OIDO_BLOCK_ROWS * matrix->columns / OIDO_GROUP : 0;
}

static uint32_t block_bytes(const oido_matrix *matrix) {
  uint32_t row_bytes = 2 * sizeof(float) + matrix->columns * matrix->bits / 8;
  return OIDO_BLOCK_ROWS * row_bytes + multiplier_bytes(matrix);
}

static uint32_t matrix_bytes(const oido_matrix *matrix) {
  return matrix->rows / OIDO_BLOCK_ROWS * block_bytes(matrix);
}

oido_matrix oido_read_matrices(oido_reader *reader, uint32_t count, uint32_t rows, uint32_t columns,
                               uint32_t layout) {
  uint32_t bits = layout & ~OIDO_TIGHT, step = layout & OIDO_TIGHT ? OIDO_VECTOR : OIDO_GROUP;
  oido_matrix matrix = {NULL, OIDO_ROUND_UP(rows, OIDO_BLOCK_ROWS), OIDO_ROUND_UP(columns, step),
                        (uint16_t)bits, layout == 4};
  if (oido_require(reader, rows && rows <= MAX_ROWS && columns && columns <= OIDO_MAX_COLUMNS &&
                               (bits == 4 || bits == 8))) {
    matrix.blocks = oido_read(reader, count, matrix_bytes(&matrix));
  }
  return matrix;
}

oido_matrix oido_matrix_at(const oido_matrix *first, uint32_t index) {
  oido_matrix matrix = *first;
  matrix.blocks += index * matrix_bytes(first);
  return matrix;
}

oido_matrix oido_matrix_rows(const oido_matrix *matrix, uint32_t first, uint32_t count) {
  oido_matrix part = *matrix;
  part.blocks += first / OIDO_BLOCK_ROWS * block_bytes(matrix);
  part.rows = count;
  return part;
}

void oido_preloader_advance(oido_preloader *preloader, oido_span following) {
  preloader->wanted = preloader->following;
  preloader->following = following;
  preloader->following_start = following.start;
}

// Asks for what lies within `lead` bytes after `at`, once there is enough of it.
static void stay_ahead(oido_preloader *preloader, const uint8_t *at, ptrdiff_t lead) {
  oido_span *wanted = &preloader->wanted, *following = &preloader->following;
  if (wanted->start < at) wanted->start = at;
  ptrdiff_t bytes = lead - (wanted->start - at) - (following->start - preloader->following_start);
  oido_span *span = wanted->start < wanted->end ? wanted : following;
  if (bytes < REQUEST_BYTES || span->start == span->end) return;
  bytes = OIDO_MIN(bytes, span->end - span->start);
  oido_port_preload(span->start, (size_t)bytes);
  span->start += bytes;
}

void oido_preloader_pause(oido_preloader *preloader, const uint8_t *next) {
  stay_ahead(preloader, next, PAUSE_LEAD_BYTES);
}

void oido_preload(oido_span span) {
  oido_port_preload(span.start, (size_t)OIDO_MIN(span.end - span.start, PAUSE_LEAD_BYTES));
}

void oido_matrix_product(const oido_matrix *matrix, const oido_frames *frames, float *out,
                         uint32_t out_stride, bool add, int64_t *sums, oido_preloader *preloader) {
  uint32_t bytes = block_bytes(matrix);
  const uint8_t *data = matrix->blocks;
  for (uint32_t row = 0; row < matrix->rows; row += OIDO_BLOCK_ROWS, data += bytes) {
    if (preloader)
      stay_ahead(preloader, data, (ptrdiff_t)(bytes + OIDO_MAX(bytes, 2 * REQUEST_BYTES)));
    const float *scales = (const float *)data;
    const int8_t *multipliers = (const int8_t *)(scales + 2 * OIDO_BLOCK_ROWS);
    oido_block block = {multipliers + multiplier_bytes(matrix),
                        matrix->grouped ? multipliers : NULL,
                        scales,
                        scales + OIDO_BLOCK_ROWS,
                        matrix->columns,
                        matrix->bits == 4 && !matrix->grouped};
    oido_product(&block, frames, out + row, out_stride, add, sums);
  }
  if (preloader) oido_preloader_pause(preloader, data);
}
