// Gated attention over cached int8 keys and values, for the encoder, the decoder and between them.
#include "whistle_network.h"

#define UNSEEN_SCORE -1e9f

_Static_assert(WHISTLE_ROW_FLOATS >= WHISTLE_MAX_POSITIONS, "the scores use the rows");

typedef struct {
  float *key_scales;    // [slot]
  float *value_scales;  // [slot]
  int8_t *keys;         // [slot][key width]
  int8_t *values;       // [value width][slot], so that they can stand as a matrix's rows
} cached_head;

static uint32_t head_bytes(const whistle_sizes *sizes, uint32_t slots) {
  return slots * (2 * sizeof(float) + sizes->key_width + whistle_value_width(sizes));
}

static cached_head head_at(const whistle_sizes *sizes, whistle_cache cache, uint32_t head) {
  float *scales = (float *)(cache.heads + head * head_bytes(sizes, cache.slots));
  int8_t *keys = (int8_t *)(scales + 2 * cache.slots);
  return (cached_head){scales, scales + cache.slots, keys, keys + cache.slots * sizes->key_width};
}

whistle_cache oido_whistle_place_cache(const whistle_sizes *sizes, uint32_t heads,
                                       uint32_t positions, oido_arena *area) {
  uint32_t slots = OIDO_ROUND_UP(positions, OIDO_BLOCK_ROWS);
  return (whistle_cache){oido_arena_take(area, heads * head_bytes(sizes, slots)), slots};
}

whistle_input oido_whistle_prepare(whistle_network *network, const float *gains, const float *rows,
                                   uint32_t stride, uint32_t count) {
  whistle_scratch *scratch = network->scratch;
  whistle_input input = {scratch->codes, scratch->scales, count};
  uint32_t width = network->model.sizes->width;
  for (uint32_t frame = 0; frame < count; frame++, rows += stride) {
    if (gains) oido_whistle_normalize(gains, rows, scratch->rows, width);
    oido_whistle_rotate(&scratch->multiplier, gains ? scratch->rows : rows, width, 1, &input,
                        frame);
  }
  return input;
}

// Normalises a key or a query, turns it by its position if `rotary`, and rounds it.
static float round_key(whistle_network *network, const float *gains, bool rotary, uint32_t position,
                       float *key, int8_t *codes) {
  uint32_t width = network->model.sizes->key_width, half = width / 2;
  oido_whistle_normalize(gains, key, key, width);
  if (rotary) {
    float *sines = network->scratch->multiplier.group, *cosines = sines + half;
    oido_sinusoids(whistle_pieces(network, OIDO_CURVE_SINE), network->model.rotary_turns, position,
                   sines, half);
    for (uint32_t i = 0; i < half; i++) {
      float first = key[i], second = key[half + i];
      key[i] = first * cosines[i] - second * sines[i];
      key[half + i] = second * cosines[i] + first * sines[i];
    }
  }
  return oido_quantize(key, codes, width);
}

static void filter_head(const float *taps, float *past, uint32_t head, uint32_t position,
                        float *row, uint32_t count) {
  uint32_t offset = head * WHISTLE_HEAD_FILTER.taps * count;
  if (taps) {
    oido_whistle_filter(WHISTLE_HEAD_FILTER, taps + offset, past + offset, position, row, count);
  }
}

void oido_whistle_store(whistle_network *network, const whistle_sources *sources,
                        const whistle_input *input, uint32_t position, float *past,
                        whistle_cache cache) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_scratch *scratch = network->scratch;
  uint32_t key_width = sizes->key_width, value_width = whistle_value_width(sizes);
  uint32_t both = key_width + value_width;
  for (uint32_t head = 0; head < sources->heads; head++) {
    cached_head cached = head_at(sizes, cache, head);
    // Unused slots get no weight, but their scales must be numbers.
    if (!position) memset(cached.key_scales, 0, 2 * cache.slots * sizeof(float));
    float *row = scratch->heads;
    oido_whistle_multiply(&scratch->multiplier, &sources->map, head * both, both, input, row,
                          WHISTLE_HEAD_STRIDE);
    for (uint32_t at = position; at < position + input->frames; at++, row += WHISTLE_HEAD_STRIDE) {
      filter_head(sources->taps, past, head, at, row, both);
      cached.key_scales[at] = round_key(network, sources->key_gains, sources->rotary, at, row,
                                        cached.keys + at * key_width);
      const int8_t *code = scratch->head_codes;
      cached.value_scales[at] = oido_quantize(row + key_width, scratch->head_codes, value_width);
      int8_t *column = cached.values + at;
      for (uint32_t n = value_width; n; n--, column += cache.slots) *column = *code++;
    }
  }
}

// The cached rows stand as the weights. Without scales, each is 1.
static void cached_product(whistle_scratch *scratch, const int8_t *rows, const float *scales,
                           uint32_t count, const oido_frames *frames, float *out, uint32_t stride) {
  float *zeros = scratch->multiplier.group, *ones = zeros + OIDO_BLOCK_ROWS;
  for (uint32_t i = 0; i < OIDO_BLOCK_ROWS; i++) zeros[i] = 0, ones[i] = 1;
  for (uint32_t row = 0; row < count; row += OIDO_BLOCK_ROWS) {
    oido_block block = {.codes = rows + row * frames->stride,
                        .scales = scales ? scales + row : ones,
                        .biases = zeros,
                        .columns = frames->stride};
    oido_product(&block, frames, out + row, stride, false, scratch->sums);
  }
}

// What `count` rounded queries find in one head, into frames of `out`.
static void look(whistle_network *network, const whistle_view *view, cached_head cached,
                 uint32_t count, float *out) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_scratch *scratch = network->scratch;
  uint32_t slots = view->cache.slots, filled = OIDO_ROUND_UP(view->filled, OIDO_BLOCK_ROWS);
  oido_frames queries = {scratch->head_codes, scratch->head_scales, sizes->key_width, count};
  cached_product(scratch, cached.keys, cached.key_scales, filled, &queries, scratch->rows, slots);

  const oido_piece *curve = whistle_pieces(network, OIDO_CURVE_EXP);
  int8_t *weights = (int8_t *)scratch->rows;
  for (uint32_t query = 0; query < count; query++, weights += slots) {
    float *scores = scratch->rows + query * slots;
    for (uint32_t slot = view->filled; slot < filled; slot++) scores[slot] = UNSEEN_SCORE;
    float share = oido_reciprocal(oido_exponentiate(curve, scores, filled));
    oido_multiply(scores, cached.value_scales, scores, filled);
    scratch->head_scales[query] = oido_quantize(scores, weights, filled) * share;
    memset(weights + filled, 0, slots - filled);
  }
  oido_frames attention = {(int8_t *)scratch->rows, scratch->head_scales, slots, count};
  cached_product(scratch, cached.values, NULL, whistle_value_width(sizes), &attention, out,
                 sizes->width);
}

void oido_whistle_attend(whistle_network *network, const whistle_queries *queries,
                         const whistle_input *input, uint32_t position, float *past,
                         whistle_view view, float *x) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_scratch *scratch = network->scratch;
  uint32_t width = sizes->width, key_width = sizes->key_width, frames = input->frames;
  uint32_t value_width = whistle_value_width(sizes), both = key_width + value_width;
  uint32_t together = WHISTLE_ROW_FLOATS / view.cache.slots;
  for (uint32_t head = 0; head < sizes->heads; head++) {
    oido_whistle_multiply(&scratch->multiplier, &queries->map, head * both, both, input,
                          scratch->heads, WHISTLE_HEAD_STRIDE);
    cached_head cached = head_at(sizes, view.cache, head * view.heads / sizes->heads);
    float *found = network->work + head * value_width;
    for (uint32_t first = 0; first < frames; first += together) {
      uint32_t count = OIDO_MIN(together, frames - first);
      for (uint32_t i = 0, at = position + first; i < count; i++, at++) {
        float *query = scratch->heads + (first + i) * WHISTLE_HEAD_STRIDE;
        filter_head(queries->taps, past, head, at, query, key_width);
        scratch->head_scales[i] = round_key(network, queries->gains, queries->rotary, at, query,
                                            scratch->head_codes + i * key_width);
      }
      look(network, &view, cached, count, found + first * width);
    }
    for (uint32_t frame = 0; frame < frames; frame++, found += width) {
      float *gates = scratch->heads + frame * WHISTLE_HEAD_STRIDE + key_width;
      whistle_curve(network, OIDO_CURVE_SIGMOID, gates, value_width);
      oido_multiply(found, gates, found, value_width);
    }
  }
  float *row = network->work;
  whistle_input gated = oido_whistle_prepare(network, NULL, row, width, frames);
  oido_whistle_multiply(&scratch->multiplier, &queries->out, 0, width, &gated, row, width);
  for (; frames; frames--, row += width, x += whistle_frame_floats(sizes)) {
    oido_whistle_normalize(queries->out_gains, row, row, width);
    oido_add(x, row, 1, x, width);
  }
}
