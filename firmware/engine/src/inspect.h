// A view inside the engine, for tests and benchmarks.
#ifndef OIDO_INSPECT_H
#define OIDO_INSPECT_H

#include "engine.h"

// A hash of every bit of the network's output in this turn.
uint32_t oido_encoder_digest(const oido_engine *engine);

// These two spoil any turn in progress.
void oido_inspect_features(oido_engine *engine, const int16_t samples[OIDO_WINDOW],
                           int8_t codes[OIDO_BANDS]);

// As oido_encode(). Returns the number of floats copied to `out`.
uint32_t oido_inspect_network(oido_engine *engine, const int8_t *features, uint32_t position,
                              uint32_t frames, uint32_t stages, float *out);

#endif
