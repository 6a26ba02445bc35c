// A model's records, read in place. docs/model-format.md specifies them.
#ifndef OIDO_MODEL_H
#define OIDO_MODEL_H

#include "modules.h"
#include "subwords.h"
#include "vocabulary.h"

#define OIDO_MAX_MODULES 128u
#define OIDO_MAX_CHUNK_FRAMES 64u
// Of 40 ms, in a whole utterance.
#define OIDO_LONGEST_FRAMES 700u

// Costs that a command is held to. See decision.c.
typedef struct {
  uint16_t margin;
  uint16_t slack;
  uint16_t slack_per_unit;
  uint16_t burst;
  uint16_t advantage;
  uint16_t advantage_per_unit;
} oido_thresholds;

typedef struct {
  const char *texts;  // name, languages, units and perhaps a licence
  uint32_t text_bytes;
  uint32_t units;
  uint32_t chunk_frames;    // of 40 ms
  uint32_t longest_frames;  // likewise, of a whole utterance; or 0 in a model that streams
  uint32_t frame_step;      // how many of those frames make one of the encoder's output
  uint32_t width;           // of that output
  bool whistle;             // the modules are Whistle's records
  oido_front_end_tables front_end;
  const oido_piece *curves;
  oido_vocabulary vocabulary;         // either this
  oido_subwords subwords;             // or this is all zeros
  const oido_thresholds *thresholds;  // for ordinary commands, and for guarded ones
  const oido_record *first_module;
  uint32_t module_count;
} oido_contents;

// For a model that oido_model_open() accepted.
void oido_read_contents(const oido_model *model, oido_contents *contents);

// A whole utterance has a hop of zeros after its last.
static inline oido_shape oido_feature_shape(const oido_contents *contents) {
  uint32_t longest = contents->longest_frames * OIDO_HOPS_PER_FRAME;
  return (oido_shape){OIDO_BANDS, contents->chunk_frames * OIDO_HOPS_PER_FRAME,
                      longest ? longest + 1 : 0};
}

#endif
