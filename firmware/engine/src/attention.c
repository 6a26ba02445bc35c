// Attention over a ring of cached int8 keys and values. While streaming, a frame sees its whole
// chunk and a fixed number of frames before it, so time and memory don't grow with the turn. For a
// whole utterance the ring holds every frame, and the relative positions lie after it.
#include "workspace.h"

// There is always scratch for the scores of this many queries; or of a few, in a long utterance.
#define STREAMING_QUERIES 12u
#define UTTERANCE_QUERIES 4u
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

// `utterance` is as in the workspace.
static uint32_t ring_slots(const oido_module *module, uint32_t utterance) {
  uint32_t seen = utterance ? utterance : module->attention.left + module->in.frames;
  return OIDO_ROUND_UP(seen, OIDO_BLOCK_ROWS);
}

static uint32_t ring_bytes(const oido_module *module, uint32_t utterance) {
  return 2 * ring_slots(module, utterance) * (sizeof(float) + module->attention.head_width);
}

static ring head_ring(const oido_workspace *space, const oido_module *module, uint8_t *state,
                      uint32_t head) {
  uint32_t slots = ring_slots(module, space->utterance), width = module->attention.head_width;
  float *scales = (float *)(state + head * ring_bytes(module, space->utterance));
  int8_t *keys = (int8_t *)(scales + 2 * slots);
  return (ring){scales, scales + slots, keys, keys + slots * width, slots, width};
}

// The first head's. Row 0 is for the key that is furthest ahead: the end of a full chunk, or of the
// utterance.
static oido_matrix positions_in(const oido_module *module, const uint8_t *state, uint32_t utterance) {
  const oido_attention *layer = &module->attention;
  if (!layer->turns) return layer->positions;
  return (oido_matrix){state + layer->heads * ring_bytes(module, utterance),
                       OIDO_ROUND_UP(2 * utterance - 1, OIDO_BLOCK_ROWS), layer->head_width, 8, false};
}

// The rows of positions that a chunk's queries can need, in whole blocks.
static uint32_t distances_needed(const oido_module *module, uint32_t slots) {
  bool relative = module->attention.turns || module->attention.positions.rows;
  return relative ? slots + OIDO_ROUND_UP(module->in.frames, OIDO_BLOCK_ROWS) + OIDO_BLOCK_ROWS : 0;
}

static uint32_t query_bytes(const oido_module *module, uint32_t slots) {
  return (slots + distances_needed(module, slots)) * sizeof(float) + module->attention.head_width;
}

// The scores go in `codes` if they fit there anyway, or else in `work`, after the queries.
oido_needs oido_attention_needs(const oido_module *module) {
  const oido_attention *layer = &module->attention;
  uint32_t frames = module->in.frames, longest = module->in.longest, inner = layer->key.rows;
  uint32_t slots = ring_slots(module, longest);
  uint32_t queries = longest ? UTTERANCE_QUERIES : OIDO_MIN(STREAMING_QUERIES, frames);
  uint32_t scores = queries * query_bytes(module, slots) + layer->head_width;
  oido_needs needs = {.work = frames * inner * sizeof(float),
                      .codes = (frames + 1) * inner,
                      .state = layer->heads * ring_bytes(module, longest)};
  if (scores > needs.codes) needs.work += scores;
  if (layer->turns) {
    needs.work = OIDO_MAX(needs.work, frames * layer->from_sinusoids.rows * sizeof(float));
    needs.state += layer->heads * 2 * slots * (2 * sizeof(float) + layer->head_width);
  }
  return needs;
}

// Fills in the matrices of positions, which a file can't hold for every length of utterance.
static void project_positions(oido_workspace *space, const oido_module *module, uint8_t *state) {
  const oido_attention *layer = &module->attention;
  const oido_matrix *matrix = &layer->from_sinusoids;
  oido_matrix positions = positions_in(module, state, space->utterance);
  uint32_t width = module->in.width, head_width = layer->head_width;
  oido_preloader preloader = {.wanted = {matrix->blocks, oido_matrix_at(matrix, 1).blocks}};
  for (uint32_t first = 0; first < positions.rows; first += module->in.frames) {
    oido_frames sinusoids = {space->codes, space->scales, width,
                             OIDO_MIN(module->in.frames, positions.rows - first)};
    for (uint32_t i = 0; i < sinusoids.count; i++) {
      oido_sinusoids(space, layer->turns, first + i + 1 - space->utterance, space->work, width);
      space->scales[i] = oido_quantize(space->work, space->codes + i * width, width);
    }
    oido_matrix_product(matrix, &sinusoids, space->work, matrix->rows, false, space->sums, &preloader);
    for (uint32_t head = 0; head < layer->heads; head++) {
      oido_matrix own = oido_matrix_at(&positions, head);
      for (uint32_t i = 0; i < sinusoids.count; i++) {
        const float *projected = space->work + i * matrix->rows;
        uint32_t row = (first + i) % OIDO_BLOCK_ROWS;
        float *scales = (float *)oido_matrix_rows(&own, first + i - row, OIDO_BLOCK_ROWS).blocks;
        int8_t *codes = (int8_t *)(scales + 2 * OIDO_BLOCK_ROWS) + row * head_width;
        scales[row] = oido_quantize(projected + head * head_width, codes, head_width);
        scales[OIDO_BLOCK_ROWS + row] = projected[layer->key.rows + head];
      }
    }
  }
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

void oido_gather_attention(oido_workspace *space, const oido_module *module, void *state) {
  const oido_attention *layer = &module->attention;
  uint32_t inner = layer->key.rows;
  if (layer->turns && !space->position) project_positions(space, module, state);
  oido_frames input = oido_normalized_input(space, module);
  oido_linear(space, &layer->key, &input, space->work, false);
  for (uint32_t head = 0; head < layer->heads; head++) {
    ring cache = head_ring(space, module, state, head);
    // Unused slots get no weight, but their scales must be numbers.
    if (!space->position) memset(cache.key_scales, 0, 2 * cache.slots * sizeof(float));
    store_keys(space, &cache, space->work + head * cache.width, inner);
  }
  oido_matrix value = oido_matrix_at(&layer->key, 1);
  oido_linear(space, &value, &input, space->work, false);
  for (uint32_t head = 0; head < layer->heads; head++) {
    ring cache = head_ring(space, module, state, head);
    store_values(space, &cache, space->work + head * cache.width, inner);
  }
}

// One head's view of the chunk.
typedef struct {
  ring cache;
  oido_matrix positions;
  uint32_t oldest;  // the position of the first key that it sees
  uint32_t end;     // and that after the last
  uint32_t ahead;   // the row of `positions` for a distance of 0
  uint32_t filled;  // the slots that have been used, in whole blocks
  uint32_t stride;  // of the queries
  uint32_t distances;
  float *scores;  // [query][slot], and then [query][distance]
} view;

// Adds the term for each key's distance from the queries, which begin at `position`.
static void add_positions(oido_workspace *space, const view *head, const oido_frames *queries,
                          uint32_t position) {
  uint32_t slots = head->cache.slots, seen = head->end - head->oldest;
  uint32_t nearest = head->ahead + position + 1 - head->end, skipped = nearest % OIDO_BLOCK_ROWS;
  uint32_t rows = OIDO_ROUND_UP(skipped + seen + queries->count - 1, OIDO_BLOCK_ROWS);
  oido_matrix needed = oido_matrix_rows(&head->positions, nearest - skipped, rows);
  float *terms = head->scores + queries->count * slots;
  oido_matrix_product(&needed, queries, terms, rows, false, space->sums, NULL);
  uint32_t first = head->oldest % slots, unwrapped = OIDO_MIN(seen, slots - first);
  for (uint32_t i = 0; i < queries->count; i++) {
    const float *oldest = terms + i * rows + skipped + i + seen - 1;
    float *row = head->scores + i * slots;
    oido_add_reversed(row + first, oldest, unwrapped);
    oido_add_reversed(row, oldest - unwrapped, seen - unwrapped);
  }
}

// Replaces `count` queries, which begin at `position`, by what they attend to.
static void attend(oido_workspace *space, const view *head, float *rows, uint32_t position,
                   uint32_t count) {
  const ring *cache = &head->cache;
  uint32_t slots = cache->slots, filled = head->filled;
  int8_t *codes = (int8_t *)(head->scores + count * (slots + head->distances));
  for (uint32_t i = 0; i < count; i++) {
    space->scales[i] = oido_quantize(rows + i * head->stride, codes + i * cache->width, cache->width);
  }
  oido_frames queries = {codes, space->scales, cache->width, count};
  for (uint32_t slot = 0; slot < filled; slot += OIDO_BLOCK_ROWS) {
    oido_block keys = {cache->keys + slot * cache->width, NULL, cache->key_scales + slot, ZEROS,
                       cache->width, false};
    oido_product(&keys, &queries, head->scores + slot, slots, false, space->sums);
  }
  if (head->distances) add_positions(space, head, &queries, position);

  int8_t *weights = (int8_t *)head->scores;
  for (uint32_t i = 0; i < count; i++) {
    float *row = head->scores + i * slots;
    for (uint32_t n = filled - (head->end - head->oldest), slot = head->end % slots; n; n--) {
      row[slot] = UNSEEN_SCORE;
      if (++slot == slots) slot = 0;
    }
    const oido_piece *curve = space->curves + OIDO_CURVE_EXP * OIDO_CURVE_PIECES;
    float root = oido_inverse_root(oido_exponentiate(curve, row, filled));
    oido_multiply(row, cache->value_scales, row, filled);
    space->scales[i] = oido_quantize(row, weights + i * slots, filled) * root * root;
    if (filled < slots) memset(weights + i * slots + filled, 0, slots - filled);
  }

  oido_frames attention = {weights, space->scales, slots, count};
  for (uint32_t row = 0; row < cache->width; row += OIDO_BLOCK_ROWS) {
    oido_block values = {cache->values + row * slots, NULL, ONES, ZEROS, slots, false};
    oido_product(&values, &attention, rows + row, head->stride, false, space->sums);
  }
}

void oido_run_attention(oido_workspace *space, const oido_module *module, void *state) {
  const oido_attention *layer = &module->attention;
  uint32_t inner = layer->key.rows, frames = space->frames, utterance = space->utterance;
  // While streaming, the input is still there from gathering.
  oido_frames input = {space->codes, space->scales, module->in.width, frames};
  if (utterance) input = oido_normalized_input(space, module);
  oido_matrix query = oido_matrix_at(&layer->key, 2);
  oido_linear(space, &query, &input, space->work, false);

  uint32_t slots = ring_slots(module, utterance), end = oido_visible_end(space);
  uint32_t spare = space->work_bytes - frames * inner * (uint32_t)sizeof(float);
  view head = {
      .oldest = utterance ? 0 : space->position - OIDO_MIN(space->position, layer->left),
      .end = end,
      .ahead = (utterance ? utterance : module->in.frames) - 1,
      .filled = OIDO_MIN(OIDO_ROUND_UP(end, OIDO_BLOCK_ROWS), slots),
      .stride = inner,
      .distances = distances_needed(module, slots),
      .scores = spare > space->codes_bytes ? space->work + frames * inner : (float *)space->codes,
  };
  uint32_t room = (OIDO_MAX(spare, space->codes_bytes) - layer->head_width) / query_bytes(module, slots);
  uint32_t groups = (frames + room - 1) / room, group = (frames + groups - 1) / groups;
  oido_matrix positions = positions_in(module, state, utterance);
  for (uint32_t index = 0; index < layer->heads; index++) {
    head.cache = head_ring(space, module, state, index);
    if (head.distances) head.positions = oido_matrix_at(&positions, index);
    for (uint32_t first = 0; first < frames; first += group) {
      attend(space, &head, space->work + first * inner + index * layer->head_width,
             space->position + first, OIDO_MIN(group, frames - first));
    }
  }
  oido_frames attended = oido_round_frames(space, NULL, space->work, inner, inner);
  oido_linear(space, &layer->out, &attended, space->x, true);
}
