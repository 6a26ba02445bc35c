// The records of a network's modules, read in place. docs/model-format.md specifies them.
#ifndef OIDO_MODULES_H
#define OIDO_MODULES_H

#include "front_end.h"
#include "matrix.h"
#include "record.h"
#include "rows.h"

#define OIDO_SUBSAMPLING_SLICES 5u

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
  uint32_t frames;   // in a full chunk
  uint32_t longest;  // the frames of the longest whole utterance, or 0 in a model that streams
} oido_shape;

typedef struct {
  oido_matrix first;
  oido_matrix second;     // one for each of three taps
  const uint32_t *turns;  // each sinusoid's step from frame to frame, in 2^-32 of a turn
} oido_stem;

typedef struct {
  const int16_t *first;    // as oido_spread_kernel takes them
  oido_matrix second;      // one for each time tap
  oido_matrix projection;  // one for each slice of the bands
} oido_subsampling;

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
  // For a whole utterance, `positions` are made anew from sinusoids by two matrices, for the sines
  // and the cosines. Their rows give the heads' weights, and then their biases.
  oido_matrix from_sinusoids;
  const uint32_t *turns;
  uint32_t heads;
  uint32_t head_width;  // padded to a multiple of 16
  uint32_t left;        // frames seen before the chunk
} oido_attention;

typedef struct {
  oido_matrix gated;
  const uint8_t *kernel;  // [tap][channel]: floats, or if there are scales, 16-bit integers
  const float *scales;
  const float *biases;
  oido_matrix out;
  uint32_t taps;
} oido_convolution;

typedef struct {
  const oido_record *record;
  // The weights that are read for each chunk end at `end`. Those before `middle` are for gathering,
  // and it is NULL in a module that gathers nothing.
  const uint8_t *middle;
  const uint8_t *end;
  oido_shape in;
  oido_shape out;
  oido_norm norm;
  union {
    oido_stem stem;
    oido_subsampling subsampling;
    oido_feed_forward feed_forward;
    oido_attention attention;
    oido_convolution convolution;
    oido_matrix projection;
  };
} oido_module;

// Reads the module that follows `in`. The record's size must have been checked.
bool oido_read_module(const oido_record *record, oido_shape in, oido_module *module);

#endif
