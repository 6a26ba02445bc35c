// The buffers that a chunk passes through, and the steps that all modules share.
#ifndef OIDO_WORKSPACE_H
#define OIDO_WORKSPACE_H

#include "model.h"

typedef struct {
  float *x;  // [frame][width]: a module's input, and then its output
  float *work;
  int8_t *codes;
  float *scales;       // [frame], of `codes`
  float *work_scales;  // [frame], of codes kept in `work`
  int64_t *sums;
  const oido_piece *curves;
  oido_preloader preloader;
  uint32_t frames;    // of the chunk, at the running module's input
  uint32_t position;  // of its first frame in the turn, likewise
} oido_workspace;

// What a module needs, in bytes.
typedef struct {
  uint32_t work;
  uint32_t codes;
  uint32_t state;  // kept from chunk to chunk
} oido_needs;

// Rounds every frame of `rows` into the workspace's codes, normalising it first if there is a
// norm. Normalising uses the start of `work`.
oido_frames oido_round_frames(oido_workspace *space, const oido_norm *norm, const float *rows,
                              uint32_t stride, uint32_t width);

// `out` has the matrix's rows as its width.
static inline void oido_linear(oido_workspace *space, const oido_matrix *matrix,
                               const oido_frames *frames, float *out, bool add) {
  oido_matrix_product(matrix, frames, out, matrix->rows, add, space->sums, &space->preloader);
}

static inline void oido_curve(const oido_workspace *space, uint32_t kind, float *values,
                              uint32_t count) {
  oido_apply_curve(space->curves + kind * OIDO_CURVE_PIECES, values, count);
}

oido_needs oido_attention_needs(const oido_module *module);
void oido_run_attention(oido_workspace *space, const oido_module *module, void *state);

oido_needs oido_module_needs(const oido_module *module);

// The stem reads `features`: two hops from before the chunk, and then the chunk's own.
void oido_run_module(oido_workspace *space, const oido_module *module, void *state,
                     const int8_t *features, float feature_step);

#endif
