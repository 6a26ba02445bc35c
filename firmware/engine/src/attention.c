// Attention over rings of cached int8 keys and values. While streaming, each head has one ring: a
// frame sees its whole chunk and a fixed number of frames before it, so time and memory don't grow
// with the turn. A whole utterance is cut into tiles that fit the cache, each with a ring that
// never wraps, and the softmax is carried from one to the next.
#include "positions.h"

#define TILE_FRAMES 160u
// There is always scratch for the scores of this many queries.
#define QUERIES 12u
#define UNSEEN_SCORE -1e9f

#define FOUR(value) value, value, value, value
static const _Alignas(OIDO_ALIGNMENT) float ZEROS[OIDO_BLOCK_ROWS];
static const _Alignas(OIDO_ALIGNMENT) float ONES[OIDO_BLOCK_ROWS] = {FOUR(FOUR(1))};

// The state is a ring for each head and tile, in that order, and then any projected positions.
typedef struct {
  uint32_t tiles;
  uint32_t slots;  // of a ring. The frame at position p has slot p % slots
  uint32_t width;  // of a head
  uint32_t ring_bytes;
} tiling;

typedef struct {
  float *key_scales;    // [slot]
  float *value_scales;  // [slot]
  int8_t *keys;         // [slot][width]
  int8_t *values;       // [width][slot], so that they can stand as a matrix's rows
} ring;

// `utterance` is as in the workspace.
static tiling tile(const oido_module *module, uint32_t utterance) {
  uint32_t tiles = utterance ? OIDO_DIVIDE_UP(utterance, TILE_FRAMES) : 1;
  uint32_t frames =
      utterance ? OIDO_DIVIDE_UP(utterance, tiles) : module->attention.left + module->in.frames;
  uint32_t slots = OIDO_ROUND_UP(frames, OIDO_BLOCK_ROWS), width = module->attention.head_width;
  return (tiling){tiles, slots, width, 2 * slots * ((uint32_t)sizeof(float) + width)};
}

static ring ring_at(const tiling *rings, uint8_t *state, uint32_t index) {
  float *scales = (float *)(state + index * rings->ring_bytes);
  int8_t *keys = (int8_t *)(scales + 2 * rings->slots);
  return (ring){scales, scales + rings->slots, keys, keys + rings->slots * rings->width};
}

static uint8_t *after_rings(const oido_module *module, const tiling *rings, uint8_t *state) {
  return state + module->attention.heads * rings->tiles * rings->ring_bytes;
}

// One query's softmax over the tiles so far.
typedef struct {
  float peak;
  float total;
} softmax;

// The scratch begins with one head's queries: their codes, scales and softmaxes.
static uint32_t queries_bytes(const oido_module *module) {
  uint32_t frames = OIDO_ROUND_UP(module->in.frames, 4);
  return (frames + 1) * module->attention.head_width + frames * (sizeof(float) + sizeof(softmax));
}

// The rest holds a group's scores by slot, and then by distance, in whole blocks.
static uint32_t scores_bytes(const oido_module *module, uint32_t slots, uint32_t queries) {
  bool relative = module->attention.turns || module->attention.positions.rows;
  uint32_t distances = slots + OIDO_ROUND_UP(queries, OIDO_BLOCK_ROWS) + OIDO_BLOCK_ROWS;
  return queries * (slots + (relative ? distances : 0)) * (uint32_t)sizeof(float);
}

// The scratch is `codes` if it fits there anyway, or else `work` after the queries.
oido_needs oido_attention_needs(const oido_module *module) {
  const oido_attention *layer = &module->attention;
  uint32_t frames = module->in.frames, longest = module->in.longest, inner = layer->key.rows;
  tiling most = tile(module, OIDO_ROUND_UP(longest, TILE_FRAMES));
  uint32_t scratch =
      queries_bytes(module) + scores_bytes(module, most.slots, OIDO_MIN(QUERIES, frames));
  oido_needs needs = {.work = frames * inner * sizeof(float),
                      .codes = (frames + 1) * inner,
                      .state = layer->heads * most.tiles * most.ring_bytes};
  if (scratch > needs.codes) needs.work += scratch;
  if (layer->turns) oido_add_position_needs(module, &needs);
  return needs;
}

// Rounds the keys or the values that are in `work` into their rings.
static void store(const oido_workspace *space, const oido_module *module, uint8_t *state,
                  bool values) {
  const oido_attention *layer = &module->attention;
  tiling rings = tile(module, space->utterance);
  uint32_t slots = rings.slots, width = rings.width;
  for (uint32_t head = 0; head < layer->heads; head++) {
    uint32_t index = head * rings.tiles + space->position / slots % rings.tiles;
    uint32_t slot = space->position % slots;
    ring cache = ring_at(&rings, state, index);
    float *row = space->work + head * width;
    for (uint32_t n = space->frames; n; n--, row += layer->key.rows) {
      if (values) {
        const int8_t *codes = (int8_t *)row;
        int8_t *column = cache.values + slot;
        cache.value_scales[slot] = oido_quantize(row, (int8_t *)row, width);
#pragma GCC unroll 4
        for (uint32_t i = 0; i < width; i++, column += slots) *column = codes[i];
      } else {
        cache.key_scales[slot] = oido_quantize(row, cache.keys + slot * width, width);
      }
      if (++slot < slots) continue;
      slot = 0;
      if (space->utterance) cache = ring_at(&rings, state, ++index);
    }
  }
}

void oido_gather_attention(oido_workspace *space, const oido_module *module, void *state) {
  const oido_attention *layer = &module->attention;
  if (!space->position) {
    tiling rings = tile(module, space->utterance);
    if (layer->turns) oido_project_positions(space, module, after_rings(module, &rings, state));
    // Unused slots get no weight, but their scales must be numbers.
    for (uint32_t head = 1; head <= layer->heads; head++) {
      ring last = ring_at(&rings, state, head * rings.tiles - 1);
      memset(last.key_scales, 0, 2 * rings.slots * sizeof(float));
    }
  }
  oido_frames input = oido_normalized_input(space, module);
  for (uint32_t values = 0; values < 2; values++) {
    oido_matrix matrix = oido_matrix_at(&layer->key, values);
    oido_linear(space, &matrix, &input, space->work, false);
    store(space, module, state, values);
  }
}

// What one head's queries see of one ring.
typedef struct {
  ring cache;
  uint32_t slots;
  uint32_t oldest;  // the position of the first key
  uint32_t end;     // and that after the last
  uint32_t filled;  // the slots that have been used, in whole blocks
  bool follows;     // another tile
  oido_matrix positions;
  uint32_t ahead;  // their row for a distance of 0
  float *scores;
  uint32_t stride;  // of the output
} view;

// The blocks of positions for `count` queries from `position` on. Returns the rows in them that
// come before the first which is needed.
static uint32_t positions_for(const view *seen, uint32_t position, uint32_t count,
                              oido_matrix *blocks) {
  uint32_t nearest = seen->ahead + position + 1 - seen->end, skipped = nearest % OIDO_BLOCK_ROWS;
  uint32_t rows = skipped + (seen->end - seen->oldest) + count - 1;
  *blocks =
      oido_matrix_rows(&seen->positions, nearest - skipped, OIDO_ROUND_UP(rows, OIDO_BLOCK_ROWS));
  return skipped;
}

static void score(oido_workspace *space, const view *seen, const oido_frames *queries,
                  uint32_t position) {
  uint32_t slots = seen->slots, width = queries->stride, keys = seen->end - seen->oldest;
  for (uint32_t slot = 0; slot < seen->filled; slot += OIDO_BLOCK_ROWS) {
    oido_block block = {
        seen->cache.keys + slot * width, NULL, seen->cache.key_scales + slot, ZEROS, width, false};
    oido_product(&block, queries, seen->scores + slot, slots, false, space->sums);
  }
  if (!seen->positions.rows) return;
  oido_matrix blocks;
  uint32_t skipped = positions_for(seen, position, queries->count, &blocks);
  float *terms = seen->scores + queries->count * slots;
  oido_matrix_product(&blocks, queries, terms, blocks.rows, false, space->sums, NULL);
  uint32_t first = seen->oldest % slots, unwrapped = OIDO_MIN(keys, slots - first);
  for (uint32_t i = 0; i < queries->count; i++) {
    const float *oldest = terms + i * blocks.rows + skipped + i + keys - 1;
    float *row = seen->scores + i * slots;
    oido_add_reversed(row + first, oldest, unwrapped);
    if (unwrapped < keys) oido_add_reversed(row, oldest - unwrapped, keys - unwrapped);
  }
}

// Brings the values that the scores choose into `out`, which holds those of any earlier tiles.
static void attend(oido_workspace *space, const view *seen, softmax *soft, float *out,
                   uint32_t count, uint32_t width) {
  const oido_piece *curve = oido_curve_pieces(space, OIDO_CURVE_EXP);
  uint32_t slots = seen->slots, filled = seen->filled;
  int8_t *weights = (int8_t *)seen->scores;
  for (uint32_t i = 0; i < count; i++, soft++) {
    float *row = seen->scores + i * slots;
    for (uint32_t n = filled - (seen->end - seen->oldest), slot = seen->end % slots; n; n--) {
      row[slot] = UNSEEN_SCORE;
      if (++slot == slots) slot = 0;
    }
    float peak = oido_largest(row, filled), earlier = 0;
    if (seen->follows) {
      peak = OIDO_MAX(peak, soft->peak);
      _Alignas(OIDO_ALIGNMENT) float fall[4 + OIDO_SLACK_BYTES / sizeof(float)];
      OIDO_LANES(lane) fall[lane] = soft->peak + (8 - peak);
      oido_apply_curve(curve, fall, 4);
      earlier = soft->total * fall[0];
    }
    *soft =
        (softmax){peak, oido_weigh(curve, row, seen->cache.value_scales, filled, peak) + earlier};
    float root = oido_inverse_root(soft->total);
    if (seen->follows) {
      float *kept = out + i * seen->stride;
      oido_add(kept, kept, earlier * root * root * 0.5f, kept, width);
    }
    space->scales[i] = oido_quantize(row, weights + i * slots, filled) * root * root;
    if (filled < slots) memset(weights + i * slots + filled, 0, slots - filled);
  }
  oido_frames attention = {weights, space->scales, slots, count};
  for (uint32_t row = 0; row < width; row += OIDO_BLOCK_ROWS) {
    oido_block block = {seen->cache.values + row * slots, NULL, ONES, ZEROS, slots, false};
    oido_product(&block, &attention, out + row, seen->stride, seen->follows, space->sums);
  }
}

// Replaces one head's queries in `work` by what they attend to. While it works on a ring, the
// preloader brings that ring's positions and then the next ring, or at last the next weights.
static void run_head(oido_workspace *space, const oido_module *module, uint8_t *state,
                     uint32_t head, int8_t *scratch, uint32_t group) {
  const oido_attention *layer = &module->attention;
  uint32_t frames = space->frames, utterance = space->utterance, width = layer->head_width;
  uint32_t room = OIDO_ROUND_UP(module->in.frames, 4);
  float *rows = space->work + head * width, *scales = (float *)(scratch + (room + 1) * width);
  softmax *soft = (softmax *)(scales + room);
  for (uint32_t i = 0; i < frames; i++) {
    scales[i] = oido_quantize(rows + i * layer->key.rows, scratch + i * width, width);
  }
  tiling rings = tile(module, utterance);
  view seen = {
      .slots = rings.slots,
      .oldest = utterance ? 0 : space->position - OIDO_MIN(space->position, layer->left),
      .positions = oido_positions(module, after_rings(module, &rings, state), utterance, head),
      .ahead = (utterance ? utterance : module->in.frames) - 1,
      .scores = (float *)(soft + room),
      .stride = layer->key.rows,
  };
  for (uint32_t index = 0; index < rings.tiles; index++, seen.oldest = seen.end) {
    uint32_t own = head * rings.tiles + index;
    seen.cache = ring_at(&rings, state, own);
    seen.end = OIDO_MIN(oido_visible_end(space), seen.oldest + rings.slots);
    seen.filled =
        OIDO_MIN(OIDO_ROUND_UP(seen.end - index * rings.slots, OIDO_BLOCK_ROWS), rings.slots);
    seen.follows = index > 0;
    if (seen.positions.rows) {
      oido_matrix blocks;
      positions_for(&seen, space->position, frames, &blocks);
      oido_preload(oido_matrix_span(&blocks));
    }
    for (uint32_t first = 0; first < frames; first += group) {
      oido_frames queries = {scratch + first * width, scales + first, width,
                             OIDO_MIN(group, frames - first)};
      score(space, &seen, &queries, space->position + first);
      if (first == 0 && own + 1 < layer->heads * rings.tiles) {
        const uint8_t *next = state + (own + 1) * rings.ring_bytes;
        oido_preload((oido_span){next, next + rings.ring_bytes});
      } else if (first == 0) {
        oido_preloader_pause(&space->preloader, layer->out.blocks);
      }
      attend(space, &seen, soft + first, rows + first * seen.stride, queries.count, width);
    }
  }
}

void oido_run_attention(oido_workspace *space, const oido_module *module, void *state) {
  const oido_attention *layer = &module->attention;
  uint32_t inner = layer->key.rows, frames = space->frames;
  tiling rings = tile(module, space->utterance);
  // While streaming, the input is still there from gathering.
  oido_frames input = {space->codes, space->scales, module->in.width, frames};
  if (space->utterance) input = oido_normalized_input(space, module);
  oido_matrix query = oido_matrix_at(&layer->key, 2);
  oido_preloader preloader = {
      .following = {space->preloader.wanted.start, oido_matrix_span(&query).end}};
  preloader.following.start = OIDO_MIN(preloader.following.start, preloader.following.end);
  oido_preloader_advance(&preloader, (oido_span){state, (uint8_t *)state + rings.ring_bytes});
  oido_matrix_product(&query, &input, space->work, inner, false, space->sums, &preloader);

  uint32_t spare = space->work_bytes - frames * inner * (uint32_t)sizeof(float), groups = 1;
  int8_t *scratch =
      spare > space->codes_bytes ? (int8_t *)(space->work + frames * inner) : space->codes;
  spare = OIDO_MAX(spare, space->codes_bytes) - queries_bytes(module);
  while (scores_bytes(module, rings.slots, OIDO_DIVIDE_UP(frames, groups)) > spare) groups++;
  for (uint32_t head = 0; head < layer->heads; head++) {
    run_head(space, module, state, head, scratch, OIDO_DIVIDE_UP(frames, groups));
  }
  oido_frames attended = oido_round_frames(space, NULL, space->work, inner, inner);
  oido_linear(space, &layer->out, &attended, space->x, true);
}
