// A model's records, read in place. docs/model-format.md specifies them.
#ifndef OIDO_MODEL_H
#define OIDO_MODEL_H

#include "front_end.h"
#include "matrix.h"
#include "record.h"
#include "rows.h"
#include "vocabulary.h"

#define OIDO_MAX_MODULES 128u
#define OIDO_MAX_CHUNK_FRAMES 32u

typedef enum {
  OIDO_CURVE_GELU,
  OIDO_CURVE_SILU,
  OIDO_CURVE_SIGMOID,
  OIDO_CURVE_EXP,   // e^(x - 8)
  OIDO_CURVE_SINE,  // one turn from -8 to 8
  OIDO_CURVE_COUNT,
} oido_curve_kind;

// What passes from one module to the next.
typedef struct {
  uint32_t width;
  uint32_t frames;  // in a full chunk
} oido_shape;

typedef struct {
  oido_matrix first;
  oido_matrix second;     // one for each of three taps
  const uint32_t *turns;  // each sinusoid's step from frame to frame, in 2^-32 of a turn
} oido_stem;

// The hidden units come in slices, each with its own pair of matrices, to keep them in SRAM.
typedef struct {
  oido_matrix up;
  oido_matrix down;
  uint32_t slices;
  uint32_t slice_bytes;
  uint32_t curve;
} oido_feed_forward;

typedef struct {
  oido_matrix key;        // followed by the value's and the query's
  oido_matrix positions;  // one for each head; no rows without relative positions
  oido_matrix out;
  uint32_t heads;
  uint32_t left;  // frames seen before the chunk
} oido_attention;

typedef struct {
  oido_matrix gated;
  const float *kernel;  // [tap][channel], and then the biases
  oido_matrix out;
  uint32_t taps;
} oido_convolution;

typedef struct {
  const oido_record *record;
  oido_shape in;
  oido_shape out;
  oido_norm norm;
  union {
    oido_stem stem;
    oido_feed_forward feed_forward;
    oido_attention attention;
    oido_convolution convolution;
    oido_matrix projection;
  };
} oido_module;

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
  const char *texts;  // name, language and units
  uint32_t text_bytes;
  uint32_t units;
  uint32_t chunk_frames;  // of 40 ms
  oido_front_end_tables front_end;
  const oido_piece *curves;
  oido_vocabulary vocabulary;
  const oido_thresholds *thresholds;  // for ordinary commands, and for guarded ones
  const oido_record *first_module;
  uint32_t module_count;
} oido_contents;

// For a model that oido_model_open() accepted.
void oido_read_contents(const oido_model *model, oido_contents *contents);

// Reads the module that follows `in`. The record's size must have been checked.
bool oido_read_module(const oido_record *record, oido_shape in, oido_module *module);

static inline oido_shape oido_feature_shape(const oido_contents *contents) {
  return (oido_shape){OIDO_BANDS, contents->chunk_frames * OIDO_HOPS_PER_FRAME};
}

#endif
