#include "inspect.h"

uint32_t oido_encoder_digest(const oido_engine *engine) { return engine->turn.digest; }

void oido_inspect_features(oido_engine *engine, const int16_t samples[OIDO_WINDOW],
                           int8_t codes[OIDO_BANDS]) {
  oido_log_mel(&engine->contents.front_end, samples, codes, engine->encoder.space.work);
}

uint32_t oido_inspect_network(oido_engine *engine, const int8_t *features, uint32_t position,
                              uint32_t frames, uint32_t stages, float *out) {
  oido_shape shape = oido_encode(&engine->encoder, features, position, frames, stages);
  memcpy(out, engine->encoder.space.x, shape.frames * shape.width * sizeof *out);
  return shape.frames * shape.width;
}
