// Whistle's network: an encoder over the whole utterance, and a decoder that takes a token a step.
#ifndef OIDO_WHISTLE_NETWORK_H
#define OIDO_WHISTLE_NETWORK_H

#include "arena.h"
#include "whistle_model.h"

#define WHISTLE_HOPS_PER_FRAME 8u
#define WHISTLE_HEAD_STRIDE (2 * WHISTLE_MAX_HEAD)
#define WHISTLE_MAX_GROUPS (WHISTLE_LANES * WHISTLE_MAX_WIDTH / WHISTLE_GROUP)
#define WHISTLE_ROW_FLOATS 3072u
// The kernels read this far past their input.
#define WHISTLE_OVERREAD_BYTES 96u
#define WHISTLE_WORK_BYTES \
  (WHISTLE_BATCH * WHISTLE_MAX_WIDTH * sizeof(float) + WHISTLE_OVERREAD_BYTES)

// The busiest buffers.
typedef struct {
  whistle_multiplier multiplier;
  _Alignas(OIDO_ALIGNMENT) int8_t codes[WHISTLE_BATCH * WHISTLE_MAX_WIDTH];
  int8_t head_codes[(WHISTLE_BATCH + 1) * WHISTLE_MAX_HEAD];
  float heads[WHISTLE_BATCH * WHISTLE_HEAD_STRIDE];  // a few rows of a product, for each frame
  float rows[WHISTLE_ROW_FLOATS];                    // no step keeps anything here for the next
  float scales[WHISTLE_MAX_GROUPS * WHISTLE_BATCH];
  float head_scales[WHISTLE_BATCH];
  int64_t sums[(WHISTLE_BATCH + 1) * OIDO_BLOCK_ROWS];
} whistle_scratch;

// Frames that lie `whistle_frame_floats()` apart. Each has these members, `width` floats each but
// for the first. A layer's body works on x; the lanes take its result in when the next layer
// begins.
typedef struct {
  float *gated;   // what the encoder's convolution reads
  float *update;  // [lane][x, then each lane]: the weights of that step
  float *x;
  float *lanes;  // four, straight after x
} whistle_frame;

// The keys and values of each head, as int8.
typedef struct {
  uint8_t *heads;
  uint32_t slots;  // a multiple of 16
} whistle_cache;

typedef struct {
  whistle_cache cross;
  whistle_cache self;
  float *source_past;
  float *query_past;
  float *site_past;
} whistle_layer_state;

typedef struct {
  whistle_model model;
  const oido_piece *curves;  // from SiLU on
  whistle_scratch *scratch;
  float *work;     // a batch of frames; or wider frames as codes; or the logits
  uint8_t *area;   // the encoder's frames, and then the decoder's state
  uint32_t count;  // of frames in this utterance
  whistle_cache encoder_cache;
  const oido_record *decoder[WHISTLE_MAX_LAYERS + 1];  // the model's, or copies that read faster
  whistle_layer_state states[WHISTLE_MAX_LAYERS];
  uint32_t position;  // the tokens so far
  uint16_t tokens[WHISTLE_MAX_POSITIONS];
  bool (*advance)(void *context);  // called after each batch of the encoder; false stops it
  void *context;
} whistle_network;

// The encoder, in whistle_stem.c and whistle_encoder.c. Those that return false were stopped.

static inline uint32_t whistle_frames(uint32_t hops) {
  return OIDO_DIVIDE_UP(hops, WHISTLE_HOPS_PER_FRAME);
}

// Gives the encoder its part of the area for `count` frames.
void oido_whistle_place_encoder(whistle_network *network, uint32_t count, oido_arena *area);
bool oido_whistle_run_stem(whistle_network *network, const int16_t *features, uint32_t hops);
bool oido_whistle_run_block(whistle_network *network, uint32_t index);
// Leaves the encoder's output at the start of the area, as [frame][width].
void oido_whistle_close_encoder(whistle_network *network);

// The decoder, in whistle_decoder.c.

// Gives the decoder its part of the area, for as many tokens as `count` frames can hold.
void oido_whistle_place_decoder(whistle_network *network, uint32_t count, oido_arena *area);
uint32_t oido_whistle_most_positions(const whistle_sizes *sizes, uint32_t count);
// Makes each layer's keys and values of the encoder's output.
bool oido_whistle_remember(whistle_network *network);
// Runs the next token through the first `layers` layers, and returns the last one's x.
// One step can be undone, by taking 1 from `position`.
const float *oido_whistle_step(whistle_network *network, uint32_t token, uint32_t layers);
// After a step through all layers. Returns [token], filled from `first` to before `end`.
float *oido_whistle_logits(whistle_network *network, uint32_t first, uint32_t end);

// What both are made of.

// Begins a layer: the lanes take in the last layer's x, or become copies of it, and give a new one.
void oido_whistle_enter_lanes(whistle_network *network, const whistle_lanes *lanes,
                              bool first_layer, float *frames, uint32_t count);
// out = the normalised mean of a frame's lanes, after the last layer.
void oido_whistle_leave_lanes(whistle_network *network, float *frame, const float *gains,
                              float *out);

// Adds the mixer's result to x.
void oido_whistle_mix(whistle_network *network, const whistle_mixer *mixer, float *x);

whistle_cache oido_whistle_place_cache(const whistle_sizes *sizes, uint32_t heads,
                                       uint32_t positions, oido_arena *area);
// Stores the keys and values of frames that begin at `position`. `past` is for the taps.
void oido_whistle_store(whistle_network *network, const whistle_sources *sources,
                        const whistle_input *input, uint32_t position, float *past,
                        whistle_cache cache);

typedef struct {
  whistle_cache cache;
  uint32_t heads;
  uint32_t filled;
} whistle_view;

// Adds what the same frames find in `view` to each one's x. It spoils the input.
void oido_whistle_attend(whistle_network *network, const whistle_queries *queries,
                         const whistle_input *input, uint32_t position, float *past,
                         whistle_view view, float *x);

// Rotates and rounds `count` rows, normalising them first if there are gains.
whistle_input oido_whistle_prepare(whistle_network *network, const float *gains, const float *rows,
                                   uint32_t stride, uint32_t count);

// The stem keeps its wide output where the lanes will be. The odd 32 floats of `update` keep
// frames from all falling into the same sets of the chip's cache.
static inline uint32_t whistle_frame_floats(const whistle_sizes *sizes) {
  return 32 + 2 * sizes->width +
         OIDO_MAX(WHISTLE_LANES * sizes->width, WHISTLE_STEM_BANDS * sizes->channels);
}

static inline whistle_frame whistle_frame_at(const whistle_sizes *sizes, void *frames,
                                             uint32_t index) {
  float *gated = (float *)frames + index * whistle_frame_floats(sizes);
  float *x = gated + sizes->width + 32;
  return (whistle_frame){gated, gated + sizes->width, x, x + sizes->width};
}

// The size of the next batch, such that the last is no mere remainder.
static inline uint32_t whistle_batch(uint32_t left) {
  uint32_t batches = OIDO_DIVIDE_UP(left, WHISTLE_BATCH);
  return OIDO_DIVIDE_UP(left, batches);
}

static inline const oido_piece *whistle_pieces(const whistle_network *network,
                                               oido_curve_kind kind) {
  return network->curves + (kind - OIDO_CURVE_SILU) * OIDO_CURVE_PIECES;
}

static inline void whistle_curve(const whistle_network *network, oido_curve_kind kind, float *row,
                                 uint32_t count) {
  oido_apply_curve(whistle_pieces(network, kind), row, count);
}

// Tells the preloader where the weights that are about to be read end.
static inline const oido_record *whistle_begin_record(whistle_network *network,
                                                      const oido_record *record) {
  network->scratch->multiplier.limit = (const uint8_t *)oido_next_record(record);
  return record;
}

#endif
