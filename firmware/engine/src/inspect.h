// A view inside the engine, for tests and benchmarks.
#ifndef OIDO_INSPECT_H
#define OIDO_INSPECT_H

#include "engine.h"

// A hash of every bit of the network's output in this turn.
uint32_t oido_encoder_digest(const oido_engine *engine);

// Copies the encoder's latest output, if it hasn't been copied yet. Returns the number of floats.
uint32_t oido_inspect_output(oido_engine *engine, float *out);

// The next four spoil any turn in progress.
void oido_inspect_features(oido_engine *engine, const int16_t samples[OIDO_WINDOW],
                           int8_t codes[OIDO_BANDS]);

// The normalised features of a centred front end, without gain control: count / 160 hops, of which
// there must be two or more.
void oido_inspect_levels(oido_engine *engine, const int16_t *samples, uint32_t count,
                         int16_t *features);

// As oido_encode(). Returns the number of floats copied to `out`.
uint32_t oido_inspect_encoder(oido_engine *engine, const void *features, uint32_t position,
                              uint32_t hops, uint32_t stages, float *out);

// The same in frames of 40 ms, for codes that begin two hops before the chunk.
uint32_t oido_inspect_network(oido_engine *engine, const int8_t *features, uint32_t position,
                              uint32_t frames, uint32_t stages, float *out);

// As if the audio had begun in the middle of a sound. Before the first frame.
void oido_inspect_clipped(oido_engine *engine);

// Hears these frames as a chunk of the encoder's output, each with its sound. Returns the steps
// that the language model or the predictor has taken in this turn.
uint32_t oido_inspect_decoder(oido_engine *engine, float *frames, uint32_t count,
                              const oido_sound *sounds);

#endif
