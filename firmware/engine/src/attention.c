// Attention over a ring of cached int8 keys and values. A frame sees its whole chunk and a fixed
// number of frames before it, so time and memory don't grow with the turn.
#include "workspace.h"

// Queries are scored this many at a time, which bounds the scratch for their scores.
#define QUERIES 12u
#define UNSEEN_SCORE -1e9f

#define FOUR(value) value, value, value, value
static const _Alignas(OIDO_ALIGNMENT) float ZEROS[OIDO_BLOCK_ROWS];
static const _Alignas(OIDO_ALIGNMENT) float ONES[OIDO_BLOCK_ROWS] = {FOUR(FOUR(1))};

// One head's part of the state. The frame at position p has slot p % slots.
typedef struct {
  float *key_scales;    // [slot]
  float *value_scales;  // [slot]
  int8_t *keys;         // [slot][width]
  int8_t *values;       // [width][slot], so that they can stand as a matrix's rows
  uint32_t slots;
  uint32_t width;
} ring;

static uint32_t ring_slots(const oido_module *module) {
  return OIDO_ROUND_UP(module->attention.left + module->in.frames, OIDO_GROUP);
}

static uint32_t ring_bytes(const oido_module *module) {
  return 2 * ring_slots(module) * (sizeof(float) + module->in.width / module->attention.heads);
}

static ring head_ring(const oido_module *module, uint8_t *state, uint32_t head) {
  uint32_t slots = ring_slots(module), width = module->in.width / module->attention.heads;
  float *scales = (float *)(state + head * ring_bytes(module));
  int8_t *keys = (int8_t *)(scales + 2 * slots);
  return (ring){scales, scales + slots, keys, keys + slots * width, slots, width};
}

oido_needs oido_attention_needs(const oido_module *module) {
  const oido_attention *layer = &module->attention;
  uint32_t width = module->in.width, frames = module->in.frames;
  uint32_t scores = QUERIES * (ring_slots(module) + layer->positions.rows) * sizeof(float);
  uint32_t queries = (QUERIES + 1) * width / layer->heads;
  return (oido_needs){frames * width * sizeof(float),
                      OIDO_MAX((frames + 1) * width, scores + queries),
                      layer->heads * ring_bytes(module)};
}

static void store_keys(const oido_workspace *space, const ring *cache, const float *keys,
                       uint32_t stride) {
  for (uint32_t frame = 0; frame < space->frames; frame++, keys += stride) {
    uint32_t slot = (space->position + frame) % cache->slots;
    cache->key_scales[slot] = oido_quantize(keys, cache->keys + slot * cache->width, cache->width);
  }
}

static void store_values(const oido_workspace *space, const ring *cache, float *values,
                         uint32_t stride) {
  for (uint32_t frame = 0; frame < space->frames; frame++, values += stride) {
    uint32_t slot = (space->position + frame) % cache->slots, slots = cache->slots;
    int8_t *codes = (int8_t *)values, *column = cache->values + slot;
    cache->value_scales[slot] = oido_quantize(values, codes, cache->width);
    for (uint32_t n = cache->width; n; n--, column += slots) *column = *codes++;
  }
}

// Replaces `count` queries, which begin at the chunk's frame `first`, by what they attend to.
static void attend(oido_workspace *space, const oido_module *module, const ring *cache,
                   uint32_t head, uint32_t first, uint32_t count) {
  const oido_attention *layer = &module->attention;
  uint32_t stride = module->in.width, slots = cache->slots, distances = layer->positions.rows;
  uint32_t end = space->position + space->frames;
  uint32_t oldest = space->position - OIDO_MIN(space->position, layer->left);
  uint32_t filled = OIDO_MIN(OIDO_ROUND_UP(end, OIDO_BLOCK_ROWS), slots);
  float *rows = space->work + first * stride + head * cache->width;
  float *scores = (float *)space->codes, *by_distance = scores + QUERIES * slots;
  int8_t *codes = (int8_t *)(by_distance + QUERIES * distances);

  for (uint32_t i = 0; i < count; i++) {
    space->scales[i] = oido_quantize(rows + i * stride, codes + i * cache->width, cache->width);
  }
  oido_frames queries = {codes, space->scales, cache->width, count};
  for (uint32_t slot = 0; slot < filled; slot += OIDO_BLOCK_ROWS) {
    oido_block keys = {cache->keys + slot * cache->width,
                       NULL,
                       cache->key_scales + slot,
                       ZEROS,
                       cache->width,
                       false};
    oido_product(&keys, &queries, scores + slot, slots, false, space->sums);
  }
  if (distances) {
    oido_matrix positions = oido_matrix_at(&layer->positions, head);
    oido_matrix_product(&positions, &queries, by_distance, distances, false, space->sums, NULL);
  }

  int8_t *weights = (int8_t *)scores;
  for (uint32_t i = 0; i < count; i++) {
    float *row = scores + i * slots;
    if (distances) {
      // Row 0 of the positions is for the key that is furthest ahead: the end of a full chunk.
      const float *term = by_distance + i * distances + module->in.frames - 1;
      term += space->position + first + i - oldest;
      for (uint32_t n = end - oldest, slot = oldest % slots; n; n--) {
        row[slot] += *term--;
        if (++slot == slots) slot = 0;
      }
    }
    for (uint32_t n = filled - (end - oldest), slot = end % slots; n; n--) {
      row[slot] = UNSEEN_SCORE;
      if (++slot == slots) slot = 0;
    }
    const oido_piece *curve = space->curves + OIDO_CURVE_EXP * OIDO_CURVE_PIECES;
    float root = oido_inverse_root(oido_exponentiate(curve, row, filled));
    oido_multiply(row, cache->value_scales, row, filled);
    space->scales[i] = oido_quantize(row, weights + i * slots, filled) * root * root;
    memset(weights + i * slots + filled, 0, slots - filled);
  }

  oido_frames attention = {weights, space->scales, slots, count};
  for (uint32_t row = 0; row < cache->width; row += OIDO_BLOCK_ROWS) {
    oido_block values = {cache->values + row * slots, NULL, ONES, ZEROS, slots, false};
    oido_product(&values, &attention, rows + row, stride, false, space->sums);
  }
}

void oido_run_attention(oido_workspace *space, const oido_module *module, void *state) {
  const oido_attention *layer = &module->attention;
  uint32_t width = module->in.width, heads = layer->heads;
  oido_frames input = oido_round_frames(space, &module->norm, space->x, width, width);
  oido_matrix value = oido_matrix_at(&layer->key, 1), query = oido_matrix_at(&layer->key, 2);

  oido_linear(space, &layer->key, &input, space->work, false);
  for (uint32_t head = 0; head < heads; head++) {
    ring cache = head_ring(module, state, head);
    // Unused slots get no weight, but their scales must be numbers.
    if (!space->position) memset(cache.key_scales, 0, 2 * cache.slots * sizeof(float));
    store_keys(space, &cache, space->work + head * cache.width, width);
  }
  oido_linear(space, &value, &input, space->work, false);
  for (uint32_t head = 0; head < heads; head++) {
    ring cache = head_ring(module, state, head);
    store_values(space, &cache, space->work + head * cache.width, width);
  }
  oido_linear(space, &query, &input, space->work, false);
  for (uint32_t head = 0; head < heads; head++) {
    ring cache = head_ring(module, state, head);
    for (uint32_t first = 0; first < space->frames; first += QUERIES) {
      attend(space, module, &cache, head, first, OIDO_MIN(QUERIES, space->frames - first));
    }
  }
  oido_frames attended = oido_round_frames(space, NULL, space->work, width, width);
  oido_linear(space, &layer->out, &attended, space->x, true);
}
