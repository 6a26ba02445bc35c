// Whistle's records, read in place. docs/whistle.md specifies them.
#ifndef OIDO_WHISTLE_MODEL_H
#define OIDO_WHISTLE_MODEL_H

#include "model.h"
#include "whistle_matrix.h"
#include "whistle_rows.h"

#define WHISTLE_MAX_HEAD 64u
#define WHISTLE_MAX_CHANNELS 128u
#define WHISTLE_MAX_LAYERS 8u
#define WHISTLE_MAX_TABLES 8u
#define WHISTLE_MAX_POSITIONS 352u

#define WHISTLE_LANES 4u
// What goes into a layer from each lane, what comes out to each, and how they mix.
#define WHISTLE_SHARES (WHISTLE_LANES * (2 + WHISTLE_LANES))
#define WHISTLE_CONDITIONS 8u
#define WHISTLE_STEM_TAPS 9u
#define WHISTLE_STEM_PATCH 16u  // those, padded
#define WHISTLE_STEM_BANDS (OIDO_BANDS / 8)
// The gated linear unit's values and gates take turns, in runs of this many rows.
#define WHISTLE_GATED_RUN 64u

#define WHISTLE_HEAD_FILTER ((whistle_filter){3, 1})

typedef struct {
  uint32_t width;
  uint32_t heads;
  uint32_t shared_heads;  // of keys and values, in self-attention
  uint32_t key_width;
  uint32_t channels;  // of the stem
  uint32_t kernel;    // the taps of the encoder's convolutions
  uint32_t blocks;    // of the encoder
  uint32_t layers;    // of the decoder
  uint32_t tokens;
  uint32_t text_tokens;  // the first so many
  uint32_t text_bytes;
  uint32_t start_token;
  uint32_t end_token;
  uint32_t languages;
  uint32_t positions;
  uint32_t tokens_per_second;  // the most that are believed
  uint32_t tables;             // at each site of the n-gram memory
  uint32_t table_rows;
  whistle_filter site_filter;
  uint32_t orders[WHISTLE_MAX_TABLES];
} whistle_sizes;

typedef struct {
  const whistle_sizes *sizes;
  const int8_t *levels;          // [2][16], for two bits and for four
  const float *steps;            // [2]
  const uint16_t *permutations;  // [3][width]: where each stage of a mixer leaves its results
  const uint32_t *rotary_turns;
  const uint32_t *position_turns;
  const uint32_t *language_tokens;
  const uint32_t *text_offsets;  // [text token]
  const char *texts;
  const oido_record *stem;
  const oido_record *blocks[WHISTLE_MAX_LAYERS];
  const oido_record *memory;
  const oido_record *decoder[WHISTLE_MAX_LAYERS + 1];  // the layers, and then the output
  whistle_matrix tables[WHISTLE_MAX_LAYERS];           // no tiles where a layer is no site
} whistle_model;

typedef struct {
  const float *kernel;  // [9][channel]
  whistle_matrix pointwise;
} whistle_stem_stage;

typedef struct {
  const int16_t *kernel;  // [slab][16][8]
  const float *gains;
  whistle_stem_stage stages[2];
  whistle_matrix projection;
} whistle_stem;

typedef struct {
  whistle_matrix map;
  const float *gains;  // [share]
  const float *offsets;
} whistle_lanes;

// A frame is seen as a matrix Z, and a stage gives left * Z * right, reordered and times `gains`.
typedef struct {
  const int16_t *right;
  const int16_t *left;
  const float *gains;
} whistle_mixer_stage;

typedef struct {
  const int16_t *chooser;  // [width][8]
  const float *chooser_gains;
  const int16_t *conditions;  // [slab][8][8]
  const float *gains;
  const float *biases;
  whistle_mixer_stage stages[3];
} whistle_mixer;

// The keys and values of attention.
typedef struct {
  const float *key_gains;
  const float *taps;   // [head][3][key width + value width], or NULL
  whistle_matrix map;  // each head's keys, then its values
  uint32_t heads;
  bool rotary;
} whistle_sources;

typedef struct {
  const float *gains;
  const float *taps;   // [head][3][key width], or NULL
  whistle_matrix map;  // each head's queries, then its gates
  whistle_matrix out;
  const float *out_gains;
  bool rotary;
} whistle_queries;

typedef struct {
  whistle_lanes lanes;
  whistle_mixer first_mixer;
  const float *attention_gains;
  whistle_sources sources;
  whistle_queries queries;
  const float *gated_gains;
  whistle_matrix gated;
  const float *kernel;  // [tap][width]
  const float *kernel_gains;
  whistle_matrix contraction;
  whistle_mixer second_mixer;
} whistle_block;

typedef struct {
  const float *gains;
  const float *position_gain;
  whistle_sources sources[WHISTLE_MAX_LAYERS];
} whistle_memory;

typedef struct {
  whistle_lanes lanes;
  whistle_matrix site;  // keys, then values
  const float *site_taps;
  const float *self_gains;
  whistle_sources sources;
  whistle_queries self;
  const float *cross_gains;
  whistle_queries cross;
  whistle_mixer mixer;
} whistle_layer;

typedef struct {
  const float *gains;
  whistle_matrix embedding;
} whistle_output;

// Checks every size and index.
bool oido_whistle_read_model(const oido_contents *contents, whistle_model *model);

// Each takes one of the model's records or a copy of it, and tells whether it has the right size.
bool oido_whistle_read_stem(const whistle_sizes *sizes, const oido_record *record,
                            whistle_stem *stem);
bool oido_whistle_read_block(const whistle_sizes *sizes, const oido_record *record,
                             whistle_block *block);
bool oido_whistle_read_memory(const whistle_sizes *sizes, const oido_record *record,
                              whistle_memory *memory);
bool oido_whistle_read_layer(const whistle_sizes *sizes, const oido_record *record,
                             whistle_layer *layer);
bool oido_whistle_read_output(const whistle_sizes *sizes, const oido_record *record,
                              whistle_output *output);

static inline uint32_t whistle_value_width(const whistle_sizes *sizes) {
  return sizes->width / sizes->heads;
}

// The rows of the matrix that a mixer sees in a frame.
static inline uint32_t whistle_mixer_rows(const whistle_sizes *sizes) {
  return sizes->width < 256 ? 8 : 16;
}

#endif
