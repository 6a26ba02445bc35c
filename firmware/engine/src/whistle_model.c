#include "whistle_model.h"

#define MAX_TOKENS 32768u
#define MAX_TABLE_ROWS (1u << 20)

// A record's first value.
typedef enum { DESCRIPTION, STEM, BLOCK, MEMORY, LAYER, OUTPUT, TABLES } part;

static const float *floats(oido_reader *reader, uint32_t count) {
  return oido_read(reader, count, sizeof(float));
}

static const int16_t *shorts(oido_reader *reader, uint32_t count) {
  return oido_read(reader, count, sizeof(int16_t));
}

static void read_lanes(oido_reader *reader, const whistle_sizes *sizes, whistle_lanes *lanes) {
  lanes->map = oido_whistle_read_matrix(reader, WHISTLE_SHARES, WHISTLE_LANES * sizes->width);
  lanes->gains = floats(reader, WHISTLE_SHARES);
  lanes->offsets = floats(reader, WHISTLE_SHARES);
}

static void read_mixer(oido_reader *reader, const whistle_sizes *sizes, whistle_mixer *mixer) {
  uint32_t width = sizes->width, rows = whistle_mixer_rows(sizes), columns = width / rows;
  mixer->chooser = shorts(reader, width * WHISTLE_CONDITIONS);
  mixer->chooser_gains = floats(reader, WHISTLE_CONDITIONS);
  mixer->conditions = shorts(reader, WHISTLE_CONDITIONS * width);
  mixer->gains = floats(reader, width);
  mixer->biases = floats(reader, width);
  for (whistle_mixer_stage *stage = mixer->stages; stage < mixer->stages + 3; stage++) {
    stage->right = shorts(reader, columns * columns);
    stage->left = shorts(reader, rows * rows);
    stage->gains = floats(reader, width);
  }
}

typedef enum { OF_ENCODER, OF_DECODER, ACROSS } attention_kind;

static const float *read_taps(oido_reader *reader, attention_kind kind, uint32_t rows) {
  return kind == OF_DECODER ? floats(reader, WHISTLE_HEAD_FILTER.taps * rows) : NULL;
}

static void read_sources(oido_reader *reader, const whistle_sizes *sizes, attention_kind kind,
                         whistle_sources *sources) {
  sources->heads = kind == ACROSS ? sizes->heads : sizes->shared_heads;
  sources->rotary = kind != ACROSS;
  uint32_t rows = sources->heads * (sizes->key_width + whistle_value_width(sizes));
  sources->key_gains = floats(reader, sizes->key_width);
  sources->taps = read_taps(reader, kind, rows);
  sources->map = oido_whistle_read_matrix(reader, rows, sizes->width);
}

static void read_queries(oido_reader *reader, const whistle_sizes *sizes, attention_kind kind,
                         whistle_queries *queries) {
  uint32_t width = sizes->width, rows = sizes->heads * sizes->key_width;
  queries->rotary = kind != ACROSS;
  queries->gains = floats(reader, sizes->key_width);
  queries->taps = read_taps(reader, kind, rows);
  queries->map = oido_whistle_read_matrix(reader, rows + width, width);
  queries->out = oido_whistle_read_matrix(reader, width, width);
  queries->out_gains = floats(reader, width);
}

bool oido_whistle_read_stem(const whistle_sizes *sizes, const oido_record *record,
                            whistle_stem *stem) {
  oido_reader reader = oido_payload(record);
  uint32_t channels = sizes->channels;
  stem->kernel = shorts(&reader, WHISTLE_STEM_PATCH * channels);
  stem->gains = floats(&reader, channels);
  for (whistle_stem_stage *stage = stem->stages; stage < stem->stages + 2; stage++) {
    stage->kernel = floats(&reader, WHISTLE_STEM_TAPS * channels);
    stage->pointwise = oido_whistle_read_matrix(&reader, channels, channels);
  }
  stem->projection = oido_whistle_read_matrix(&reader, sizes->width, WHISTLE_STEM_BANDS * channels);
  return oido_finished(&reader);
}

bool oido_whistle_read_block(const whistle_sizes *sizes, const oido_record *record,
                             whistle_block *block) {
  oido_reader reader = oido_payload(record);
  uint32_t width = sizes->width;
  read_lanes(&reader, sizes, &block->lanes);
  read_mixer(&reader, sizes, &block->first_mixer);
  block->attention_gains = floats(&reader, width);
  read_sources(&reader, sizes, OF_ENCODER, &block->sources);
  read_queries(&reader, sizes, OF_ENCODER, &block->queries);
  block->gated_gains = floats(&reader, width);
  block->gated = oido_whistle_read_matrix(&reader, 2 * width, width);
  block->kernel = floats(&reader, sizes->kernel * width);
  block->kernel_gains = floats(&reader, width);
  block->contraction = oido_whistle_read_matrix(&reader, width, width);
  read_mixer(&reader, sizes, &block->second_mixer);
  return oido_finished(&reader);
}

bool oido_whistle_read_memory(const whistle_sizes *sizes, const oido_record *record,
                              whistle_memory *memory) {
  oido_reader reader = oido_payload(record);
  memory->gains = floats(&reader, sizes->width);
  memory->position_gain = floats(&reader, 1);
  for (uint32_t layer = 0; layer < sizes->layers; layer++) {
    read_sources(&reader, sizes, ACROSS, &memory->sources[layer]);
  }
  return oido_finished(&reader);
}

static bool is_site(const oido_record *layer) { return layer->values[1]; }

bool oido_whistle_read_layer(const whistle_sizes *sizes, const oido_record *record,
                             whistle_layer *layer) {
  oido_reader reader = oido_payload(record);
  uint32_t width = sizes->width;
  read_lanes(&reader, sizes, &layer->lanes);
  if (is_site(record)) {
    layer->site = oido_whistle_read_matrix(&reader, 2 * width, width);
    layer->site_taps = floats(&reader, sizes->site_filter.taps * width);
  }
  layer->self_gains = floats(&reader, width);
  read_sources(&reader, sizes, OF_DECODER, &layer->sources);
  read_queries(&reader, sizes, OF_DECODER, &layer->self);
  layer->cross_gains = floats(&reader, width);
  read_queries(&reader, sizes, ACROSS, &layer->cross);
  read_mixer(&reader, sizes, &layer->mixer);
  return oido_finished(&reader);
}

bool oido_whistle_read_output(const whistle_sizes *sizes, const oido_record *record,
                              whistle_output *output) {
  oido_reader reader = oido_payload(record);
  output->gains = floats(&reader, sizes->width);
  output->embedding = oido_whistle_read_matrix(&reader, sizes->tokens, sizes->width);
  return oido_finished(&reader);
}

static bool within(uint32_t value, uint32_t least, uint32_t most) {
  return value >= least && value <= most;
}

static bool whole_blocks(uint32_t rows, uint32_t most) {
  return within(rows, 1, most) && rows % OIDO_BLOCK_ROWS == 0;
}

static bool sizes_are_possible(const whistle_sizes *sizes) {
  uint32_t width = sizes->width;
  bool possible =
      within(width, WHISTLE_GATED_RUN, WHISTLE_MAX_WIDTH) && !(width & (width - 1)) &&
      sizes->heads && width % sizes->heads == 0 &&
      whole_blocks(whistle_value_width(sizes), WHISTLE_MAX_HEAD) && sizes->shared_heads &&
      sizes->heads % sizes->shared_heads == 0 && whole_blocks(sizes->key_width, WHISTLE_MAX_HEAD) &&
      whole_blocks(sizes->channels, WHISTLE_MAX_CHANNELS) && sizes->kernel % 2 &&
      sizes->kernel < 64 && within(sizes->blocks, 1, WHISTLE_MAX_LAYERS) &&
      within(sizes->layers, 1, WHISTLE_MAX_LAYERS) && sizes->tokens <= MAX_TOKENS &&
      within(sizes->text_tokens, 1, sizes->tokens) && sizes->start_token < sizes->tokens &&
      sizes->end_token < sizes->text_tokens && within(sizes->languages, 1, sizes->tokens) &&
      within(sizes->positions, 3, WHISTLE_MAX_POSITIONS) &&
      within(sizes->tokens_per_second, 1, 100) && within(sizes->tables, 1, WHISTLE_MAX_TABLES) &&
      width % sizes->tables == 0 && within(sizes->table_rows, 1, MAX_TABLE_ROWS) &&
      within(sizes->site_filter.taps, 1, 8) && within(sizes->site_filter.spacing, 1, 8);
  for (uint32_t table = 0; possible && table < sizes->tables; table++) {
    possible = within(sizes->orders[table], 1, 8);
  }
  return possible;
}

static bool all_below(const uint32_t *values, uint32_t count, uint32_t limit) {
  while (count && values[count - 1] < limit) count--;
  return !count;
}

static bool read_description(const oido_record *record, whistle_model *model) {
  oido_reader reader = oido_payload(record);
  const whistle_sizes *sizes = model->sizes = oido_read(&reader, 1, sizeof *sizes);
  if (reader.failed || !sizes_are_possible(sizes)) return false;
  model->levels = oido_read(&reader, 2, 16);
  model->steps = floats(&reader, 2);
  model->permutations = oido_read(&reader, 3 * sizes->width, sizeof(uint16_t));
  model->rotary_turns = oido_read(&reader, sizes->key_width / 2, sizeof(uint32_t));
  model->position_turns = oido_read(&reader, sizes->width / 2, sizeof(uint32_t));
  model->language_tokens = oido_read(&reader, sizes->languages, sizeof(uint32_t));
  model->text_offsets = oido_read(&reader, sizes->text_tokens, sizeof(uint32_t));
  model->texts = oido_read_texts(&reader, sizes->text_bytes);
  if (!oido_finished(&reader)) return false;
  for (uint32_t i = 0; i < 2 * 16; i++) oido_require(&reader, model->levels[i] != INT8_MIN);
  for (uint32_t i = 0; i < 3 * sizes->width; i++) {
    oido_require(&reader, model->permutations[i] < sizes->width);
  }
  return !reader.failed && all_below(model->language_tokens, sizes->languages, sizes->tokens) &&
         all_below(model->text_offsets, sizes->text_tokens, sizes->text_bytes);
}

typedef struct {
  const oido_record *next;
  uint32_t left;
} record_list;

// Whether the next record is that part.
static bool take(record_list *list, part wanted, const oido_record **record) {
  if (!list->left || list->next->values[0] != wanted) return false;
  *record = list->next;
  list->next = oido_next_record(list->next);
  list->left--;
  return true;
}

static bool read_tables(record_list *list, const whistle_sizes *sizes, whistle_matrix *tables) {
  const oido_record *record;
  if (!take(list, TABLES, &record)) return false;
  oido_reader reader = oido_payload(record);
  *tables = oido_whistle_read_matrix(&reader, sizes->tables * sizes->table_rows,
                                     sizes->width / sizes->tables);
  return oido_finished(&reader);
}

bool oido_whistle_read_model(const oido_contents *contents, whistle_model *model) {
  memset(model, 0, sizeof *model);
  record_list list = {contents->first_module, contents->module_count};
  const oido_record *description;
  if (!take(&list, DESCRIPTION, &description) || !read_description(description, model))
    return false;
  const whistle_sizes *sizes = model->sizes;
  union {
    whistle_stem stem;
    whistle_block block;
    whistle_memory memory;
    whistle_layer layer;
    whistle_output output;
  } seen;
  bool valid =
      take(&list, STEM, &model->stem) && oido_whistle_read_stem(sizes, model->stem, &seen.stem);
  for (uint32_t i = 0; valid && i < sizes->blocks; i++) {
    valid = take(&list, BLOCK, &model->blocks[i]) &&
            oido_whistle_read_block(sizes, model->blocks[i], &seen.block);
  }
  valid = valid && take(&list, MEMORY, &model->memory) &&
          oido_whistle_read_memory(sizes, model->memory, &seen.memory);
  const oido_record **record = model->decoder;
  for (uint32_t i = 0; valid && i < sizes->layers; i++, record++) {
    valid = take(&list, LAYER, record) && oido_whistle_read_layer(sizes, *record, &seen.layer) &&
            (!is_site(*record) || read_tables(&list, sizes, &model->tables[i]));
  }
  return valid && take(&list, OUTPUT, record) &&
         oido_whistle_read_output(sizes, *record, &seen.output) && !list.left;
}
