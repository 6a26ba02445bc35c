// The decoder's layers, for one token at a time.
#include "whistle_network.h"

#define FRAMES_IN_TWO_SECONDS 25u

// In the work buffer: room for a step's products, and then the token's frame.
#define FRAME_OFFSET (2 * WHISTLE_MAX_WIDTH)

uint32_t oido_whistle_most_positions(const whistle_sizes *sizes, uint32_t count) {
  uint32_t text = OIDO_DIVIDE_UP(2 * count * sizes->tokens_per_second, FRAMES_IN_TWO_SECONDS);
  return OIDO_MIN(2 + text, sizes->positions);
}

static float *take_past(oido_arena *area, whistle_filter filter, uint32_t count) {
  return oido_arena_take(area, whistle_past_rows(filter) * count * sizeof(float));
}

void oido_whistle_place_decoder(whistle_network *network, uint32_t count, oido_arena *area) {
  const whistle_sizes *sizes = network->model.sizes;
  uint32_t positions = oido_whistle_most_positions(sizes, count);
  uint32_t sources = sizes->shared_heads * (sizes->key_width + whistle_value_width(sizes));
  oido_arena_take(area, count * sizes->width * sizeof(float));  // the encoder's output
  for (uint32_t layer = 0; layer < sizes->layers; layer++) {
    whistle_layer_state *state = &network->states[layer];
    state->cross = oido_whistle_place_cache(sizes, sizes->heads, count, area);
    state->self = oido_whistle_place_cache(sizes, sizes->shared_heads, positions, area);
    state->source_past = take_past(area, WHISTLE_HEAD_FILTER, sources);
    state->query_past = take_past(area, WHISTLE_HEAD_FILTER, sizes->heads * sizes->key_width);
    if (network->model.tables[layer].tiles) {
      state->site_past = take_past(area, sizes->site_filter, sizes->width);
    }
  }
}

bool oido_whistle_remember(whistle_network *network) {
  const whistle_sizes *sizes = network->model.sizes;
  uint32_t width = sizes->width;
  whistle_memory memory;
  oido_whistle_read_memory(sizes, whistle_begin_record(network, network->model.memory), &memory);
  for (uint32_t first = 0, count; first < network->count; first += count) {
    count = whistle_batch(network->count - first);
    for (uint32_t i = 0; i < count; i++) {
      float *row = network->work + i * width;
      const float *encoded = (const float *)network->area + (first + i) * width;
      oido_sinusoids(whistle_pieces(network, OIDO_CURVE_SINE), network->model.position_turns,
                     first + i, row, width / 2);
      oido_whistle_blend(row, memory.position_gain, 1, row, width);
      oido_add(row, encoded, 1, row, width);
    }
    whistle_input input = oido_whistle_prepare(network, NULL, network->work, width, count);
    for (uint32_t layer = 0; layer < sizes->layers; layer++) {
      oido_whistle_store(network, &memory.sources[layer], &input, first, NULL,
                         network->states[layer].cross);
    }
    if (!network->advance(network->context)) return false;
  }
  return true;
}

// The row of a table that the last few tokens hash to.
static uint32_t table_row(const whistle_network *network, uint32_t table) {
  const whistle_sizes *sizes = network->model.sizes;
  uint32_t hash = 0x9E3779B9u * (table + 1);
  for (uint32_t back = 0; back < sizes->orders[table]; back++) {
    hash = (hash ^ network->tokens[network->position - back]) * 0x01000193u;
  }
  return table * sizes->table_rows + (hash ^ hash >> 15) % sizes->table_rows;
}

// The n-gram memory: adds a value for the last few tokens, as far as their key agrees with x.
static void recall(whistle_network *network, const whistle_layer *layer, uint32_t index, float *x) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_multiplier *multiplier = &network->scratch->multiplier;
  uint32_t width = sizes->width, part = width / sizes->tables;
  float *key = memset(network->work, 0, width * sizeof(float)), *value = key + width;
  for (uint32_t table = 0; table < sizes->tables; table++) {
    if (sizes->orders[table] > network->position + 1) continue;
    oido_whistle_look_up(multiplier, &network->model.tables[index], table_row(network, table), 1,
                         key + table * part, part);
  }
  whistle_input input = oido_whistle_prepare(network, NULL, key, 0, 1);
  oido_whistle_multiply(multiplier, &layer->site, 0, 2 * width, &input, key, 0);
  oido_whistle_filter(sizes->site_filter, layer->site_taps, network->states[index].site_past,
                      network->position, value, width);
  _Alignas(OIDO_ALIGNMENT) float gate[4] = {
      oido_whistle_dot(x, key, width) * oido_inverse_root((float)width) *
      oido_whistle_unit_gain(oido_whistle_dot(x, x, width), width) *
      oido_whistle_unit_gain(oido_whistle_dot(key, key, width), width)};
  whistle_curve(network, OIDO_CURVE_SIGMOID, gate, 4);
  oido_whistle_blend(value, gate, 1, value, width);
  oido_add(x, value, 1, x, width);
}

static void run_layer(whistle_network *network, uint32_t index, whistle_frame frame) {
  const whistle_sizes *sizes = network->model.sizes;
  const whistle_layer_state *state = &network->states[index];
  uint32_t position = network->position;
  whistle_layer layer;
  oido_whistle_read_layer(sizes, whistle_begin_record(network, network->decoder[index]), &layer);
  oido_whistle_enter_lanes(network, &layer.lanes, !index, frame.gated, 1);
  if (network->model.tables[index].tiles) recall(network, &layer, index, frame.x);

  whistle_input input = oido_whistle_prepare(network, layer.self_gains, frame.x, 0, 1);
  oido_whistle_store(network, &layer.sources, &input, position, state->source_past, state->self);
  whistle_view view = {state->self, sizes->shared_heads, position + 1};
  oido_whistle_attend(network, &layer.self, &input, position, state->query_past, view, frame.x);

  input = oido_whistle_prepare(network, layer.cross_gains, frame.x, 0, 1);
  view = (whistle_view){state->cross, sizes->heads, network->count};
  oido_whistle_attend(network, &layer.cross, &input, position, NULL, view, frame.x);
  oido_whistle_mix(network, &layer.mixer, frame.x);
}

static whistle_output read_output(whistle_network *network) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_output output;
  oido_whistle_read_output(sizes, whistle_begin_record(network, network->decoder[sizes->layers]),
                           &output);
  return output;
}

const float *oido_whistle_step(whistle_network *network, uint32_t token, uint32_t layers) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_frame frame = whistle_frame_at(sizes, network->work + FRAME_OFFSET, 0);
  whistle_output output = read_output(network);
  float gain = (float)sizes->width * oido_inverse_root((float)sizes->width);
  oido_whistle_look_up(&network->scratch->multiplier, &output.embedding, token, gain, frame.x,
                       sizes->width);
  network->tokens[network->position] = (uint16_t)token;
  for (uint32_t index = 0; index < layers; index++) run_layer(network, index, frame);
  network->position++;
  return frame.x;
}

float *oido_whistle_logits(whistle_network *network, uint32_t first, uint32_t end) {
  whistle_output output = read_output(network);
  float *logits = network->work;
  oido_whistle_leave_lanes(network, logits + FRAME_OFFSET, output.gains, logits);
  whistle_input input = oido_whistle_prepare(network, NULL, logits, 0, 1);
  first -= first % OIDO_BLOCK_ROWS;
  oido_whistle_multiply(&network->scratch->multiplier, &output.embedding, first, end - first,
                        &input, logits + first, 0);
  return logits;
}
