// What the engine keeps for Whistle. whistle_memory.c places it, and whistle.c runs a turn on it.
#ifndef OIDO_WHISTLE_STATE_H
#define OIDO_WHISTLE_STATE_H

#include "whistle.h"
#include "whistle_network.h"

// A place in the area for one of the decoder's records.
typedef struct {
  uint32_t offset;  // OIDO_ABSENT if there is no room
  bool intact;
} whistle_copy;

typedef struct {
  whistle_network network;
  oido_arena area;  // none of it used
  whistle_copy copies[WHISTLE_MAX_LAYERS + 1];
  oido_encoder *encoder;  // for reporting progress
  uint32_t steps_done;
  uint32_t encoder_steps;
} whistle_state;

// These two lay the area out for an utterance of `count` frames, and then for its text.
void oido_whistle_begin_encoding(whistle_state *state, uint32_t count);
void oido_whistle_begin_decoding(whistle_state *state);

// Runs the stem and the first `blocks` blocks. Returns false if the turn was abandoned.
bool oido_whistle_encode(oido_engine *engine, const int16_t *features, uint32_t hops,
                         uint32_t blocks);

// For tests, in whistle_inspect.c. Both spoil any turn in progress.

// Gives [frame][width]: x after the stem and `blocks` blocks; or with one more than there are, the
// encoder's output.
void oido_inspect_whistle_encoder(oido_engine *engine, const int16_t *features, uint32_t hops,
                                  uint32_t blocks, float *out);

// After the encoder's output has been asked for. Gives [token][width], x after `layers` layers; or
// with one more than there are, [token][all tokens], the logits.
void oido_inspect_whistle_decoder(oido_engine *engine, const uint32_t *tokens, uint32_t count,
                                  uint32_t layers, float *out);

#endif
