#include "model.h"

#define MAX_SLICES 64u
#define MAX_TAPS 63u
#define MAX_LEFT_FRAMES 512u

static void read_stem(oido_reader *reader, const uint32_t *values, oido_module *module) {
  uint32_t width = values[0], bits = values[1];
  module->out = (oido_shape){width, module->in.frames / 2};
  module->stem.first = oido_read_matrices(reader, 1, width, 3 * OIDO_BANDS, bits);
  module->stem.second = oido_read_matrices(reader, 3, width, width, bits);
  module->stem.turns = oido_read(reader, width / 2, sizeof(uint32_t));
  oido_require(reader, width % OIDO_GROUP == 0);
}

static void read_feed_forward(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_feed_forward *layer = &module->feed_forward;
  uint32_t width = module->in.width, hidden = values[1], bits = values[2];
  layer->slices = values[0];
  layer->curve = values[3];
  layer->up = oido_read_matrices(reader, 1, hidden, width, bits);
  layer->down = oido_read_matrices(reader, 1, width, hidden, bits);
  if (oido_require(reader, layer->slices && layer->slices <= MAX_SLICES &&
                               hidden % OIDO_GROUP == 0 && layer->curve < OIDO_CURVE_COUNT)) {
    layer->slice_bytes = (uint32_t)(reader->next - layer->up.blocks);
    oido_read(reader, layer->slices - 1, layer->slice_bytes);
  }
}

static void read_attention(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_attention *layer = &module->attention;
  uint32_t width = module->in.width, bits = values[2], relative = values[3];
  layer->heads = values[0];
  layer->left = values[1];
  if (!oido_require(reader, layer->heads && layer->heads <= width &&
                                width % (layer->heads * OIDO_GROUP) == 0 &&
                                layer->left <= MAX_LEFT_FRAMES && relative <= 1)) {
    return;
  }
  layer->key = oido_read_matrices(reader, 3, width, width, bits);
  if (relative) {
    uint32_t distances = layer->left + 2 * module->in.frames - 1;
    layer->positions = oido_read_matrices(reader, layer->heads, distances, width / layer->heads, 8);
  }
  layer->out = oido_read_matrices(reader, 1, width, width, bits);
}

static void read_convolution(oido_reader *reader, const uint32_t *values, oido_module *module) {
  oido_convolution *layer = &module->convolution;
  uint32_t width = module->in.width, bits = values[1];
  layer->taps = values[0];
  if (!oido_require(reader, layer->taps % 2 && layer->taps <= MAX_TAPS)) return;
  layer->gated = oido_read_matrices(reader, 1, 2 * width, width, bits);
  layer->kernel = oido_read(reader, (layer->taps + 1) * width, sizeof(float));
  layer->out = oido_read_matrices(reader, 1, width, width, bits);
}

bool oido_read_module(const oido_record *record, oido_shape in, oido_module *module) {
  memset(module, 0, sizeof *module);
  module->record = record;
  module->in = module->out = in;
  oido_reader reader = oido_payload(record);
  uint32_t kind = record->kind;
  if (kind != OIDO_RECORD_STEM && in.width % OIDO_GROUP) return false;
  if (kind >= OIDO_RECORD_FEED_FORWARD && kind <= OIDO_RECORD_NORM) {
    module->norm.gains = oido_read(&reader, in.width, sizeof(float));
    module->norm.offsets = oido_read(&reader, in.width, sizeof(float));
  }
  switch (kind) {
    case OIDO_RECORD_STEM:
      read_stem(&reader, record->values, module);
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
      module->out.frames /= 2;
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

// NULL, and failure, unless a whole record is there.
static const oido_record *read_record(oido_reader *file) {
  const oido_record *record = oido_read(file, 1, sizeof *record);
  if (file->failed) return NULL;
  oido_require(file, record->size >= sizeof *record && record->size % OIDO_ALIGNMENT == 0);
  oido_read(file, record->size - (uint32_t)sizeof *record, 1);
  return file->failed ? NULL : record;
}

static bool read_part(const oido_record *record, oido_contents *contents) {
  oido_reader reader = oido_payload(record);
  const uint32_t *values = record->values;
  switch (record->kind) {
    case OIDO_RECORD_INFO:
      contents->text_bytes = values[0];
      contents->units = values[1];
      contents->chunk_frames = values[2];
      contents->texts = oido_read_texts(&reader, values[0]);
      oido_require(&reader, values[1] > 1 && values[1] <= OIDO_MAX_UNITS &&
                                values[2] > OIDO_PRE_ROLL_FRAMES &&
                                values[2] <= OIDO_MAX_CHUNK_FRAMES);
      break;
    case OIDO_RECORD_FRONT_END:
      oido_read_front_end(&reader, values[0], &contents->front_end);
      break;
    case OIDO_RECORD_CURVES:
      contents->curves =
          oido_read(&reader, OIDO_CURVE_COUNT * OIDO_CURVE_PIECES, sizeof(oido_piece));
      break;
    case OIDO_RECORD_VOCABULARY:
      oido_read_vocabulary(&reader, values, &contents->vocabulary);
      break;
    default:
      contents->thresholds = oido_read(&reader, 2, sizeof(oido_thresholds));
  }
  return oido_finished(&reader);
}

static bool read_contents(const uint8_t *data, uint32_t size, oido_contents *contents) {
  oido_reader file = {data + OIDO_PREFIX_BYTES, size - OIDO_PREFIX_BYTES, OIDO_ALIGNMENT, false};
  for (uint32_t kind = OIDO_RECORD_INFO; kind <= OIDO_RECORD_THRESHOLDS; kind++) {
    const oido_record *record = read_record(&file);
    if (!record || record->kind != kind || !read_part(record, contents)) return false;
  }
  contents->first_module = (const oido_record *)file.next;
  contents->module_count = 0;
  oido_module module = {.out = oido_feature_shape(contents)};
  for (; file.left; contents->module_count++) {
    const oido_record *record = read_record(&file);
    if (!record || (record->kind == OIDO_RECORD_STEM) != (contents->module_count == 0) ||
        !oido_read_module(record, module.out, &module) ||
        module.out.frames < contents->chunk_frames) {
      return false;
    }
  }
  return contents->module_count <= OIDO_MAX_MODULES &&
         module.out.frames == contents->chunk_frames && module.out.width >= contents->units;
}

void oido_read_contents(const oido_model *model, oido_contents *contents) {
  read_contents(model->data, model->size, contents);
}

// Finds the three texts, and checks that there are as many units as the network has outputs.
static bool read_texts(const oido_contents *contents, oido_model *model) {
  const char *starts[3] = {contents->texts};
  uint32_t texts = 1, units = 1;
  for (uint32_t i = 0; i + 1 < contents->text_bytes; i++) {
    units += texts == 3 && contents->texts[i] == '\n';
    if (contents->texts[i]) continue;
    if (texts == 3) return false;
    starts[texts++] = contents->texts + i + 1;
  }
  if (units != contents->units) return false;
  model->name = starts[0];
  model->language = starts[1];
  model->units = starts[2];
  size_t unit_bytes = (size_t)(contents->texts + contents->text_bytes - 1 - model->units);
  model->units_hash = oido_crc32(0, model->units, unit_bytes);
  return true;
}

oido_status oido_model_open(oido_model *model, const void *data, size_t size) {
  oido_status status = oido_check_prefix(data, size, OIDO_MODEL_MAGIC, OIDO_ALIGNMENT);
  if (status != OIDO_OK) return status;
  const oido_prefix *prefix = data;
  *model = (oido_model){.data = data, .size = prefix->size, .hash = prefix->hash};
  oido_contents contents;
  bool valid = read_contents(data, prefix->size, &contents) && read_texts(&contents, model) &&
               oido_check_vocabulary(&contents.vocabulary, contents.units);
  return valid ? OIDO_OK : OIDO_INVALID;
}
