// Runs a model's list of modules over one chunk of features after another.
#ifndef OIDO_ENCODER_H
#define OIDO_ENCODER_H

#include "arena.h"
#include "workspace.h"

// The stem reads this many hops from before a chunk.
#define OIDO_HISTORY_FEATURES (2 * OIDO_BANDS)

typedef struct {
  oido_module module;
  void *state;
} oido_stage;

typedef struct {
  oido_workspace space;
  oido_stage *stages;
  uint32_t stage_count;
  uint32_t chunk_frames;
  uint32_t weight_bytes;
  float feature_step;
} oido_encoder;

// Takes the encoder's memory. The workspace's `work` gets at least `least_work` bytes, and is free
// for others to use between chunks.
void oido_encoder_place(oido_encoder *encoder, const oido_contents *contents, uint32_t least_work,
                        oido_arena *fast, oido_arena *large);

// Copies as many modules as fit into `large`, starting with those that would wait longest on flash.
void oido_encoder_cache(oido_encoder *encoder, oido_arena *large);

// Runs the first `stages` modules over `frames` frames of 40 ms, which begin at frame `position`
// of the turn. The result is in the workspace's `x`, in the shape returned.
oido_shape oido_encode(oido_encoder *encoder, const int8_t *features, uint32_t position,
                       uint32_t frames, uint32_t stages);

#endif
