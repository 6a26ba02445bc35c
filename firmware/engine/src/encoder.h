// Runs a model's list of modules over one chunk of features after another, or over a whole
// utterance.
#ifndef OIDO_ENCODER_H
#define OIDO_ENCODER_H

#include "arena.h"
#include "model.h"
#include "workspace.h"

// The progress of a whole utterance once it is encoded. Its search is the rest.
#define OIDO_ENCODED_PER_CENT 90u

typedef struct {
  oido_module module;
  void *state;
} oido_stage;

typedef struct {
  oido_workspace space;
  oido_stage *stages;
  uint32_t stage_count;
  uint32_t weight_bytes;
  float *utterance;  // [frame][width]; NULL in a model that streams
  void *whistle;     // in place of the stages
  oido_progress *progress;
  void *progress_context;
  bool abandoned;  // by `progress`
} oido_encoder;

// Takes the encoder's memory. The workspace's `work` gets at least `least_work` bytes, and is free
// for others to use between chunks.
void oido_encoder_place(oido_encoder *encoder, const oido_contents *contents, uint32_t least_work,
                        oido_arena *fast, oido_arena *large);

// Copies as many modules as fit into `large`, starting with those that would wait longest on flash.
void oido_encoder_cache(oido_encoder *encoder, oido_arena *large);

typedef struct {
  float *x;  // [frame][width]
  uint32_t width;
  uint32_t frames;
} oido_encoded;

// Runs the first `stages` modules over a chunk, which begins at hop `position` of the turn, or over
// a whole utterance. OIDO_HISTORY_HOPS must lie before the features, as zeros at position 0.
// The result lasts until the next call, and has no frames if the work was abandoned.
oido_encoded oido_encode(oido_encoder *encoder, const void *features, uint32_t position,
                         uint32_t hops, uint32_t stages);

// Whether to go on.
bool oido_report_progress(oido_encoder *encoder, uint32_t per_cent);

#endif
