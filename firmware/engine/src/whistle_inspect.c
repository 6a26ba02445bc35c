#include "whistle_state.h"

void oido_inspect_whistle_encoder(oido_engine *engine, const int16_t *features, uint32_t hops,
                                  uint32_t blocks, float *out) {
  whistle_state *state = engine->encoder.whistle;
  whistle_network *network = &state->network;
  const whistle_sizes *sizes = network->model.sizes;
  size_t bytes = sizes->width * sizeof *out;
  oido_whistle_encode(engine, features, hops, OIDO_MIN(blocks, sizes->blocks));
  if (blocks > sizes->blocks) {
    oido_whistle_close_encoder(network);
    memcpy(out, network->area, network->count * bytes);
    oido_whistle_begin_decoding(state);
    oido_whistle_remember(network);
    return;
  }
  for (uint32_t i = 0; i < network->count; i++) {
    memcpy(out + i * sizes->width, whistle_frame_at(sizes, network->area, i).x, bytes);
  }
}

void oido_inspect_whistle_decoder(oido_engine *engine, const uint32_t *tokens, uint32_t count,
                                  uint32_t layers, float *out) {
  whistle_network *network = &((whistle_state *)engine->encoder.whistle)->network;
  const whistle_sizes *sizes = network->model.sizes;
  uint32_t each = layers > sizes->layers ? sizes->tokens : sizes->width;
  network->position = 0;
  for (uint32_t i = 0; i < count; i++) {
    const float *row = oido_whistle_step(network, tokens[i], OIDO_MIN(layers, sizes->layers));
    if (layers > sizes->layers) row = oido_whistle_logits(network, 0, sizes->tokens);
    memcpy(out + i * each, row, each * sizeof *out);
  }
}
