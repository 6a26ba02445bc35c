// The buffers that a chunk passes through, and the steps that all modules share.
#ifndef OIDO_WORKSPACE_H
#define OIDO_WORKSPACE_H

#include "modules.h"

typedef struct {
  float *x;  // [frame][width]: a module's input, and then its output
  float *work;
  int8_t *codes;
  float *scales;       // [frame], of `codes`
  float *work_scales;  // [frame], of codes kept in `work`
  int64_t *sums;
  uint32_t work_bytes;
  uint32_t codes_bytes;
  const oido_piece *curves;
  const void *features;  // from the chunk's first hop. OIDO_HISTORY_HOPS lie before it
  float feature_step;
  oido_preloader preloader;
  uint32_t frames;     // of the chunk, at the running module's input
  uint32_t position;   // of its first frame in the turn, likewise
  uint32_t utterance;  // the frames of the whole utterance, likewise; or 0 while streaming
} oido_workspace;

// What a module needs, in bytes.
typedef struct {
  uint32_t x;  // if more than its output takes
  uint32_t work;
  uint32_t codes;
  uint32_t rows;   // that it multiplies at a time, if more than its output's frames
  uint32_t state;  // kept from chunk to chunk
} oido_needs;

// Rounds every frame of `rows` into the workspace's codes, normalising it first if there is a
// norm. Normalising uses the start of `work`.
oido_frames oido_round_frames(oido_workspace *space, const oido_norm *norm, const float *rows,
                              uint32_t stride, uint32_t width);

static inline oido_frames oido_normalized_input(oido_workspace *space, const oido_module *module) {
  return oido_round_frames(space, &module->norm, space->x, module->in.width, module->in.width);
}

// `out` has the matrix's rows as its width.
static inline void oido_linear(oido_workspace *space, const oido_matrix *matrix,
                               const oido_frames *frames, float *out, bool add) {
  oido_matrix_product(matrix, frames, out, matrix->rows, add, space->sums, &space->preloader);
}

static inline const oido_piece *oido_curve_pieces(const oido_workspace *space, uint32_t kind) {
  return space->curves + kind * OIDO_CURVE_PIECES;
}

static inline void oido_curve(const oido_workspace *space, uint32_t kind, float *values,
                              uint32_t count) {
  oido_apply_curve(oido_curve_pieces(space, kind), values, count);
}

// The position after the last frame that the chunk can see.
static inline uint32_t oido_visible_end(const oido_workspace *space) {
  return space->utterance ? space->utterance : space->position + space->frames;
}

// Attention and convolution look at other frames than their own. So each first gathers into its
// state what it will need of a chunk, and is run once all the frames that it can see are there.
typedef void oido_step(oido_workspace *space, const oido_module *module, void *state);
oido_step oido_gather, oido_gather_attention, oido_gather_convolution;
oido_step oido_run_module, oido_run_stem, oido_run_attention, oido_run_convolution;

oido_needs oido_module_needs(const oido_module *module);
oido_needs oido_stem_needs(const oido_module *module);
oido_needs oido_attention_needs(const oido_module *module);
oido_needs oido_convolution_needs(const oido_module *module);

#endif
