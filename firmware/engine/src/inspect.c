#include "inspect.h"

#include "ending.h"

uint32_t oido_encoder_digest(const oido_engine *engine) { return engine->turn.digest; }

uint32_t oido_inspect_output(oido_engine *engine, float *out) {
  oido_encoded *encoded = &engine->turn.encoded;
  uint32_t count = encoded->frames * encoded->width;
  if (count) memcpy(out, encoded->x, count * sizeof *out);
  encoded->frames = 0;
  return count;
}

void oido_inspect_features(oido_engine *engine, const int16_t samples[OIDO_WINDOW],
                           int8_t codes[OIDO_BANDS]) {
  oido_samples_to_floats(samples, OIDO_WINDOW, engine->turn.samples);
  oido_log_mel(&engine->contents.front_end, engine->turn.samples, codes,
               engine->encoder.space.work);
}

void oido_inspect_levels(oido_engine *engine, const int16_t *samples, uint32_t count,
                         int16_t *features) {
  const oido_front_end_tables *tables = &engine->contents.front_end;
  float *window = engine->turn.samples;
  uint32_t hops = count / OIDO_HOP;
  for (uint32_t hop = 0; hop < hops; hop++) {
    uint32_t middle = hop * OIDO_HOP, before = OIDO_MIN(middle, OIDO_WINDOW / 2);
    uint32_t first = middle - before, after = OIDO_MIN(count - middle, OIDO_WINDOW / 2);
    float previous = first ? samples[first - 1] : 0;
    memset(window, 0, OIDO_WINDOW * sizeof(float));
    oido_emphasize(samples + first, before + after, tables->preemphasis, &previous,
                   window + OIDO_WINDOW / 2 - before);
    oido_log_levels(tables, window, features + hop * OIDO_BANDS, engine->encoder.space.work);
  }
  if (tables->statistics) {
    oido_normalize_levels(tables->statistics, 0, features, hops);
  } else {
    oido_normalize_utterance(features, hops);
  }
}

uint32_t oido_inspect_encoder(oido_engine *engine, const void *features, uint32_t position,
                              uint32_t hops, uint32_t stages, float *out) {
  engine->turn.encoded = oido_encode(&engine->encoder, features, position, hops, stages);
  return oido_inspect_output(engine, out);
}

uint32_t oido_inspect_network(oido_engine *engine, const int8_t *features, uint32_t position,
                              uint32_t frames, uint32_t stages, float *out) {
  return oido_inspect_encoder(engine, features + 2 * OIDO_BANDS, position * OIDO_HOPS_PER_FRAME,
                              frames * OIDO_HOPS_PER_FRAME, stages, out);
}

void oido_inspect_clipped(oido_engine *engine) { oido_search_allow_clipping(&engine->search); }

uint32_t oido_inspect_decoder(oido_engine *engine, float *frames, uint32_t count,
                              const oido_sound *sounds) {
  if (count) {
    oido_decoder_take(&engine->decoder, frames, engine->contents.width, count,
                      engine->encoder.space.work);
    for (uint32_t frame = 0; frame < count && engine->turn.phase != OIDO_DONE; frame++) {
      oido_hear_frame(engine, sounds[frame]);
    }
    if (engine->turn.phase != OIDO_DONE) oido_plan_next_chunk(engine);
  }
  return engine->decoder.steps;
}
