#include "modules.h"

#include "filters.h"

#define MAX_SLICES 64u
#define MAX_TAPS 63u
#define MAX_LEFT_FRAMES 512u

enum { NO_POSITIONS, STORED_POSITIONS, PROJECTED_POSITIONS };

// A value holds a layout in each byte, for the module's matrices in turn. 0 repeats the first.
static uint32_t layout_of(uint32_t layouts, uint32_t index) {
  uint32_t layout = layouts >> 8 * index & 255;
  return layout ? layout : layouts & 255;
}

// Makes one frame of every `step`.
static void shorten(oido_reader *reader, oido_shape *shape, uint32_t step) {
  oido_require(reader, shape->frames % step == 0);
  shape->frames /= step;
  shape->longest = OIDO_DIVIDE_UP(shape->longest, step);
}

static void read_stem(oido_reader *reader, const uint32_t *values, oido_module *module) {
  uint32_t width = module->out.width = values[0], bits = values[1];
  shorten(reader, &module->out, 2);
  module->stem.first = oido_read_matrices(reader, 1, width, 3 * OIDO_BANDS, bits);
  module->stem.second = oido_read_matrices(reader, 3, width, width, bits);
  module->stem.turns = oido_read(reader, width / 2, sizeof(uint32_t));
  oido_require(reader, width % OIDO_GROUP == 0);
}

static void read_subsampling(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_subsampling *layer = &module->subsampling;
  uint32_t width = module->out.width = values[0], channels = values[1];
  uint32_t slice = OIDO_BANDS / 4 / OIDO_SUBSAMPLING_SLICES * channels;
  shorten(reader, &module->out, OIDO_HOPS_PER_FRAME);
  oido_require(reader, width % OIDO_VECTOR == 0 && channels % OIDO_VECTOR == 0);
  layer->first = oido_read(reader, channels, OIDO_PATCH_TAPS * sizeof(int16_t));
  layer->second = oido_read_matrices(reader, 3, channels, 3 * channels, layout_of(values[2], 0));
  layer->projection =
      oido_read_matrices(reader, OIDO_SUBSAMPLING_SLICES, width, slice, layout_of(values[2], 1));
}

static void read_feed_forward(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_feed_forward *layer = &module->feed_forward;
  uint32_t width = module->in.width, hidden = values[1];
  layer->slices = values[0];
  layer->curve = values[3];
  layer->up = oido_read_matrices(reader, 1, hidden, width, layout_of(values[2], 0));
  layer->down = oido_read_matrices(reader, 1, width, hidden, layout_of(values[2], 1));
  if (oido_require(reader, layer->slices && layer->slices <= MAX_SLICES &&
                               hidden % OIDO_VECTOR == 0 && layer->curve < OIDO_CURVE_COUNT)) {
    layer->slice_bytes = (uint32_t)(reader->next - layer->up.blocks);
    oido_read(reader, layer->slices - 1, layer->slice_bytes);
  }
}

static void read_attention(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_attention *layer = &module->attention;
  uint32_t width = module->in.width, heads = values[0], layouts = values[2], relative = values[3];
  uint32_t possible = module->in.longest ? PROJECTED_POSITIONS : STORED_POSITIONS;
  if (!oido_require(reader, heads && width % heads == 0 && values[1] <= MAX_LEFT_FRAMES &&
                                (relative == NO_POSITIONS || relative == possible))) {
    return;
  }
  layer->heads = heads;
  layer->left = values[1];
  layer->head_width = OIDO_ROUND_UP(width / heads, OIDO_VECTOR);
  uint32_t inner = heads * layer->head_width;
  layer->key = oido_read_matrices(reader, 2, inner, width, layout_of(layouts, 0));
  module->middle = reader->next;
  oido_read_matrices(reader, 1, inner, width, layout_of(layouts, 0));
  if (relative == STORED_POSITIONS) {
    uint32_t distances = layer->left + 2 * module->in.frames - 1;
    layer->positions =
        oido_read_matrices(reader, heads, distances, layer->head_width, OIDO_TIGHT + 8);
  }
  layer->out = oido_read_matrices(reader, 1, width, inner, layout_of(layouts, 1));
  if (relative == PROJECTED_POSITIONS) {
    module->end = reader->next;
    layer->turns = oido_read(reader, OIDO_ROUND_UP(width / 2, OIDO_VECTOR), sizeof(uint32_t));
    layer->from_sinusoids =
        oido_read_matrices(reader, 2, inner + heads, width / 2, layout_of(layouts, 2) | OIDO_TIGHT);
  }
}

static void read_convolution(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_convolution *layer = &module->convolution;
  uint32_t width = module->in.width, integers = values[2];
  layer->taps = values[0];
  if (!oido_require(reader, layer->taps % 2 && layer->taps <= MAX_TAPS)) return;
  layer->gated = oido_read_matrices(reader, 1, 2 * width, width, layout_of(values[1], 0));
  module->middle = reader->next;
  layer->kernel =
      oido_read(reader, layer->taps * width, integers ? sizeof(int16_t) : sizeof(float));
  if (integers) layer->scales = oido_read(reader, width, sizeof(float));
  layer->biases = oido_read(reader, width, sizeof(float));
  layer->out = oido_read_matrices(reader, 1, width, width, layout_of(values[1], 1));
}

bool oido_read_module(const oido_record *record, oido_shape in, oido_module *module) {
  memset(module, 0, sizeof *module);
  module->record = record;
  module->end = (const uint8_t *)oido_next_record(record);
  module->in = module->out = in;
  oido_reader reader = oido_payload(record);
  uint32_t kind = record->kind;
  if (kind >= OIDO_RECORD_FEED_FORWARD && kind <= OIDO_RECORD_NORM) {
    module->norm.gains = oido_read(&reader, in.width, sizeof(float));
    module->norm.offsets = oido_read(&reader, in.width, sizeof(float));
  }
  switch (kind) {
    case OIDO_RECORD_STEM:
      read_stem(&reader, record->values, module);
      break;
    case OIDO_RECORD_SUBSAMPLING:
      read_subsampling(&reader, record->values, module);
      break;
    case OIDO_RECORD_STACK:
      module->projection =
          oido_read_matrices(&reader, 1, in.width, 2 * in.width, record->values[0]);
      shorten(&reader, &module->out, 2);
      break;
    case OIDO_RECORD_FEED_FORWARD:
      read_feed_forward(&reader, record->values, module);
      break;
    case OIDO_RECORD_ATTENTION:
      read_attention(&reader, record->values, module);
      break;
    case OIDO_RECORD_CONVOLUTION:
      read_convolution(&reader, record->values, module);
      break;
    case OIDO_RECORD_NORM:
      break;
    case OIDO_RECORD_POOL:
      shorten(&reader, &module->out, 2);
      break;
    case OIDO_RECORD_PROJECT:
      module->projection =
          oido_read_matrices(&reader, 1, record->values[0], in.width, record->values[1]);
      module->out.width = module->projection.rows;
      break;
    default:
      return false;
  }
  return oido_finished(&reader) && module->out.width <= OIDO_MAX_COLUMNS;
}
