// An encoder block is three sweeps over the utterance, a batch of frames at a time: attention must
// wait for every key, and the convolution for its neighbours.
#include "whistle_network.h"

void oido_whistle_place_encoder(whistle_network *network, uint32_t count, oido_arena *area) {
  const whistle_sizes *sizes = network->model.sizes;
  network->count = count;
  network->area = oido_arena_take(area, count * whistle_frame_floats(sizes) * sizeof(float));
  network->encoder_cache = oido_whistle_place_cache(sizes, sizes->shared_heads, count, area);
}

static whistle_frame frame_at(const whistle_network *network, uint32_t index) {
  return whistle_frame_at(network->model.sizes, network->area, index);
}

static whistle_input prepare(whistle_network *network, const float *gains, uint32_t first,
                             uint32_t count) {
  return oido_whistle_prepare(network, gains, frame_at(network, first).x,
                              whistle_frame_floats(network->model.sizes), count);
}

static void mix(whistle_network *network, const whistle_mixer *mixer, uint32_t first,
                uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    oido_whistle_mix(network, mixer, frame_at(network, first + i).x);
  }
}

static void make_keys(whistle_network *network, const whistle_block *block, bool first_block,
                      uint32_t first, uint32_t count) {
  oido_whistle_enter_lanes(network, &block->lanes, first_block, frame_at(network, first).gated,
                           count);
  mix(network, &block->first_mixer, first, count);
  oido_whistle_look_ahead(&network->scratch->multiplier, block->attention_gains);
  whistle_input input = prepare(network, block->attention_gains, first, count);
  oido_whistle_store(network, &block->sources, &input, first, NULL, network->encoder_cache);
}

static void attend_and_gate(whistle_network *network, const whistle_block *block, uint32_t first,
                            uint32_t count) {
  whistle_scratch *scratch = network->scratch;
  oido_whistle_look_ahead(&scratch->multiplier, block->queries.gains);
  whistle_input input = prepare(network, block->attention_gains, first, count);
  whistle_view view = {network->encoder_cache, block->sources.heads, network->count};
  oido_whistle_attend(network, &block->queries, &input, first, NULL, view,
                      frame_at(network, first).x);
  input = prepare(network, block->gated_gains, first, count);
  for (uint32_t at = 0; at < network->model.sizes->width; at += WHISTLE_GATED_RUN) {
    float *values = scratch->heads;
    oido_whistle_multiply(&scratch->multiplier, &block->gated, 2 * at, 2 * WHISTLE_GATED_RUN,
                          &input, values, WHISTLE_HEAD_STRIDE);
    for (uint32_t i = 0; i < count; i++, values += WHISTLE_HEAD_STRIDE) {
      float *gates = values + WHISTLE_GATED_RUN;
      whistle_curve(network, OIDO_CURVE_SIGMOID, gates, WHISTLE_GATED_RUN);
      oido_multiply(values, gates, frame_at(network, first + i).gated + at, WHISTLE_GATED_RUN);
    }
  }
}

static void convolve(whistle_network *network, const whistle_block *block, uint32_t first,
                     uint32_t count) {
  uint32_t width = network->model.sizes->width, taps = network->model.sizes->kernel;
  float *rows = memset(network->work, 0, count * width * sizeof(float));
  for (uint32_t i = 0; i < count; i++) {
    float *row = rows + i * width;
    for (uint32_t tap = 0, from = first + i - taps / 2; tap < taps; tap++, from++) {
      if (from >= network->count) continue;
      oido_multiply_add(frame_at(network, from).gated, block->kernel + tap * width, row, width);
    }
    oido_whistle_normalize(block->kernel_gains, row, row, width);
    whistle_curve(network, OIDO_CURVE_SILU, row, width);
  }
  oido_whistle_look_ahead(&network->scratch->multiplier, block->contraction.tiles);
  whistle_input input = oido_whistle_prepare(network, NULL, rows, width, count);
  oido_whistle_multiply(&network->scratch->multiplier, &block->contraction, 0, width, &input, rows,
                        width);
  for (uint32_t i = 0; i < count; i++) {
    float *x = frame_at(network, first + i).x;
    oido_add(x, rows + i * width, 1, x, width);
    oido_whistle_mix(network, &block->second_mixer, x);
  }
}

bool oido_whistle_run_block(whistle_network *network, uint32_t index) {
  whistle_block block;
  oido_whistle_read_block(network->model.sizes,
                          whistle_begin_record(network, network->model.blocks[index]), &block);
  for (uint32_t sweep = 0; sweep < 3; sweep++) {
    for (uint32_t first = 0, count; first < network->count; first += count) {
      count = whistle_batch(network->count - first);
      if (sweep == 0) make_keys(network, &block, !index, first, count);
      if (sweep == 1) attend_and_gate(network, &block, first, count);
      if (sweep == 2) convolve(network, &block, first, count);
      if (!network->advance(network->context)) return false;
    }
  }
  return true;
}

void oido_whistle_close_encoder(whistle_network *network) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_memory memory;
  oido_whistle_read_memory(sizes, network->model.memory, &memory);
  for (uint32_t i = 0; i < network->count; i++) {
    oido_whistle_leave_lanes(network, frame_at(network, i).gated, memory.gains,
                             (float *)network->area + i * sizes->width);
  }
}
