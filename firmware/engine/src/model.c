#include "model.h"

#include "whistle.h"

// In the info record.
enum { WHOLE_UTTERANCE = 1, WHISTLE = 2 };

// NULL, and failure, unless a whole record is there.
static const oido_record *read_record(oido_reader *file) {
  const oido_record *record = oido_read(file, 1, sizeof *record);
  if (file->failed) return NULL;
  oido_require(file, record->size >= sizeof *record && record->size % OIDO_ALIGNMENT == 0);
  oido_read(file, record->size - (uint32_t)sizeof *record, 1);
  return file->failed ? NULL : record;
}

static void read_info(oido_reader *reader, const uint32_t *values, oido_contents *contents) {
  uint32_t chunk = values[2], flags = values[3];
  contents->text_bytes = values[0];
  contents->texts = oido_read_texts(reader, values[0]);
  contents->units = values[1];
  contents->whistle = flags == (WHOLE_UTTERANCE | WHISTLE);
  // Whistle has no chunks, and gives its longest utterance in their place.
  contents->chunk_frames = contents->whistle ? OIDO_PRE_ROLL_FRAMES + 1 : chunk;
  if (flags) contents->longest_frames = contents->whistle ? chunk : OIDO_LONGEST_FRAMES;
  uint32_t most = contents->whistle ? OIDO_LONGEST_FRAMES : OIDO_MAX_CHUNK_FRAMES;
  oido_require(reader, chunk > OIDO_PRE_ROLL_FRAMES && chunk <= most &&
                           (flags <= WHOLE_UTTERANCE || contents->whistle));
}

// Reads the next record, if it is of this kind.
static bool read_part(oido_reader *file, uint32_t kind, oido_contents *contents) {
  oido_reader after = *file;
  const oido_record *record = read_record(&after);
  if (!record || record->kind != kind) return false;
  *file = after;
  oido_reader reader = oido_payload(record);
  const uint32_t *values = record->values;
  switch (kind) {
    case OIDO_RECORD_INFO:
      read_info(&reader, values, contents);
      break;
    case OIDO_RECORD_FRONT_END:
    case OIDO_RECORD_CENTRED_FRONT_END:
      oido_read_front_end(&reader, values, kind != OIDO_RECORD_FRONT_END, &contents->front_end);
      break;
    case OIDO_RECORD_CURVES:
      contents->curves =
          oido_read(&reader, OIDO_CURVE_COUNT * OIDO_CURVE_PIECES, sizeof(oido_piece));
      break;
    case OIDO_RECORD_VOCABULARY:
      oido_read_vocabulary(&reader, values, &contents->vocabulary);
      break;
    case OIDO_RECORD_PIECES:
      oido_read_pieces(&reader, values, &contents->subwords.pieces);
      break;
    case OIDO_RECORD_CTC:
      oido_read_ctc(&reader, values, &contents->subwords);
      break;
    case OIDO_RECORD_LANGUAGE_MODEL:
      oido_read_language_model(&reader, values, &contents->subwords);
      break;
    case OIDO_RECORD_TRANSDUCER:
      oido_read_transducer(&reader, values, &contents->subwords);
      break;
    default:
      contents->thresholds = oido_read(&reader, 2, sizeof(oido_thresholds));
  }
  return oido_require(file, oido_finished(&reader));
}

static bool read_decoder(oido_reader *file, oido_contents *contents) {
  if (!read_part(file, OIDO_RECORD_PIECES, contents)) {
    return read_part(file, OIDO_RECORD_VOCABULARY, contents);
  }
  if (!read_part(file, OIDO_RECORD_CTC, contents)) {
    return read_part(file, OIDO_RECORD_TRANSDUCER, contents);
  }
  read_part(file, OIDO_RECORD_LANGUAGE_MODEL, contents);
  return !file->failed;
}

// Each front end has its own stem. After subsampling only stacking changes a frame's shape, so a
// whole utterance can be worked on in place.
static bool may_stand(uint32_t kind, uint32_t index, bool centred) {
  if (!index) return kind == (centred ? OIDO_RECORD_SUBSAMPLING : OIDO_RECORD_STEM);
  if (kind == OIDO_RECORD_STACK) return centred && index == 1;
  return kind >= OIDO_RECORD_FEED_FORWARD &&
         kind <= (centred ? OIDO_RECORD_NORM : OIDO_RECORD_PROJECT);
}

static bool read_modules(oido_reader *file, oido_contents *contents) {
  bool centred = contents->front_end.centred;
  oido_module module = {.out = oido_feature_shape(contents)};
  for (; file->left; contents->module_count++) {
    const oido_record *record = read_record(file);
    if (!record || !may_stand(record->kind, contents->module_count, centred) ||
        !oido_read_module(record, module.out, &module) ||
        (!centred && module.out.frames < contents->chunk_frames)) {
      return false;
    }
  }
  contents->width = module.out.width;
  contents->frame_step = contents->chunk_frames / module.out.frames;
  return contents->module_count <= OIDO_MAX_MODULES && contents->frame_step;
}

static bool read_whistle(oido_reader *file, oido_contents *contents) {
  for (; file->left; contents->module_count++) {
    const oido_record *record = read_record(file);
    if (!record || record->kind != OIDO_RECORD_WHISTLE) return false;
  }
  contents->frame_step = 1;
  return true;
}

static bool read_contents(const uint8_t *data, uint32_t size, oido_contents *contents) {
  oido_reader file = {data + OIDO_PREFIX_BYTES, size - OIDO_PREFIX_BYTES, OIDO_ALIGNMENT, false};
  memset(contents, 0, sizeof *contents);
  if (!read_part(&file, OIDO_RECORD_INFO, contents) ||
      !(read_part(&file, OIDO_RECORD_FRONT_END, contents) ||
        read_part(&file, OIDO_RECORD_CENTRED_FRONT_END, contents)) ||
      !read_part(&file, OIDO_RECORD_CURVES, contents)) {
    return false;
  }
  const oido_front_end_tables *front_end = &contents->front_end;
  if (front_end->centred ? !front_end->statistics && !contents->longest_frames
                         : contents->longest_frames) {
    return false;
  }
  if (!contents->whistle &&
      !(read_decoder(&file, contents) && read_part(&file, OIDO_RECORD_THRESHOLDS, contents))) {
    return false;
  }
  contents->first_module = (const oido_record *)file.next;
  return (contents->whistle ? read_whistle : read_modules)(&file, contents);
}

void oido_read_contents(const oido_model *model, oido_contents *contents) {
  read_contents(model->data, model->size, contents);
}

// Finds the texts, and checks that the units are as many as the info says.
static bool read_texts(const oido_contents *contents, oido_model *model) {
  const char *starts[4] = {contents->texts, [3] = ""};
  uint32_t texts = 1, units = 1, unit_bytes = 0;
  for (uint32_t i = 0; i + 1 < contents->text_bytes; i++) {
    char letter = contents->texts[i];
    units += texts == 3 && letter == '\n';
    unit_bytes += texts == 3 && letter;
    if (letter) continue;
    if (texts == 4) return false;
    starts[texts++] = contents->texts + i + 1;
  }
  if (texts < 3 || units != contents->units) return false;
  model->name = starts[0];
  model->language = starts[1];
  model->units = starts[2];
  model->licence = starts[3];
  model->units_hash = oido_crc32(0, model->units, unit_bytes);
  return true;
}

// Whether the decoder is sound, and fits both the encoder and the units.
static bool check_decoder(const oido_contents *contents) {
  const oido_subwords *subwords = &contents->subwords;
  uint32_t units = contents->units;
  if (subwords->pieces.count) {
    return oido_check_pieces(&subwords->pieces) && subwords->width == contents->width &&
           units == (subwords->most_per_frame ? 1 : subwords->pieces.count);
  }
  return units > 1 && units <= OIDO_MIN(OIDO_MAX_UNITS, contents->width) &&
         oido_check_vocabulary(&contents->vocabulary, units);
}

oido_status oido_model_open(oido_model *model, const void *data, size_t size) {
  oido_status status = oido_check_prefix(data, size, OIDO_MODEL_MAGIC, OIDO_ALIGNMENT);
  if (status != OIDO_OK) return status;
  const oido_prefix *prefix = data;
  *model = (oido_model){.data = data, .size = prefix->size, .hash = prefix->hash};
  oido_contents contents;
  if (!read_contents(data, prefix->size, &contents) || !read_texts(&contents, model)) {
    return OIDO_INVALID;
  }
  model->streams = !contents.longest_frames;
  model->takes_grammar = contents.units > 1;
  model->takes_names = contents.whistle;
  if (contents.whistle) return oido_whistle_check(&contents);
  return check_decoder(&contents) ? OIDO_OK : OIDO_INVALID;
}
