// Runs the engine from C, for builds under sanitizers and for other processors.
//   driver MODEL GRAMMAR SAMPLES ROUNDS
// Prints the digest and text, then tries ROUNDS damaged copies of the model and of the grammar,
// each with its checksum made right, and prints how many of them the engine accepted and ran.
#include <stdio.h>
#include <stdlib.h>

#include "inspect.h"

typedef struct {
  uint8_t *data;
  size_t size;
} file;

static file read_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  fseek(stream, 0, SEEK_END);
  file contents = {NULL, (size_t)ftell(stream)};
  rewind(stream);
  if (posix_memalign((void **)&contents.data, 16, contents.size)) abort();
  if (fread(contents.data, 1, contents.size, stream) != contents.size) abort();
  fclose(stream);
  return contents;
}

static bool recognise(file model_file, file grammar_file, file samples, bool print) {
  oido_model model;
  oido_grammar grammar;
  if (oido_model_open(&model, model_file.data, model_file.size) ||
      oido_grammar_open(&grammar, &model, grammar_file.data, grammar_file.size)) {
    return false;
  }
  oido_memory memory;
  oido_memory_wanted(&model, &memory);
  void *fast = malloc(memory.fast), *large = malloc(memory.large);
  memset(fast, 0xFF, memory.fast);
  memset(large, 0xFF, memory.large);
  oido_engine *engine;
  if (oido_engine_create(&engine, &model, fast, memory.fast, large, memory.large)) abort();
  oido_start(engine, &grammar, OIDO_LIVE);
  oido_feed(engine, (const int16_t *)samples.data, samples.size / 2);
  oido_get_partial(engine);
  oido_finish(engine);
  if (print)
    printf("%u %s\n", (unsigned)oido_encoder_digest(engine), oido_get_result(engine)->text);
  free(fast);
  free(large);
  return true;
}

// Most of a model is weights, so aim at what describes them: the start of a record.
static size_t place_in_model(file model) {
  size_t starts[256], count = 0;
  for (size_t at = OIDO_PREFIX_BYTES; at < model.size; count++) {
    starts[count] = at;
    at += ((const oido_record *)(model.data + at))->size;
  }
  size_t start = starts[(size_t)rand() % count];
  size_t size = ((const oido_record *)(model.data + start))->size;
  return start + (size_t)rand() % (rand() % 4 ? sizeof(oido_record) : size);
}

static size_t place_in_grammar(file grammar) {
  size_t span = rand() % 4 ? grammar.size - OIDO_PREFIX_BYTES : sizeof(oido_graph_header);
  return OIDO_PREFIX_BYTES + (size_t)rand() % span;
}

static void seal(file contents) {
  ((oido_prefix *)contents.data)->hash =
      oido_crc32(0, contents.data + OIDO_PREFIX_BYTES, contents.size - OIDO_PREFIX_BYTES);
}

int main(int count, char **arguments) {
  if (count != 5) return 2;
  file files[3] = {read_file(arguments[1]), read_file(arguments[2]), read_file(arguments[3])};
  if (!recognise(files[0], files[1], files[2], true)) return 1;
  files[2].size = OIDO_MIN(files[2].size, OIDO_SAMPLE_RATE);
  for (int which = 0; which < 2; which++) {
    int accepted = 0;
    for (int round = 0; round < atoi(arguments[4]); round++) {
      file target = files[which];
      uint8_t *byte = target.data + (which ? place_in_grammar : place_in_model)(target);
      uint8_t original = *byte;
      *byte = (uint8_t)(rand() % 2 ? rand() : original ^ 1 << rand() % 8);
      seal(target);
      accepted += recognise(files[0], files[1], files[2], false);
      *byte = original;
      seal(target);
    }
    printf("%d\n", accepted);
  }
  for (int i = 0; i < 3; i++) free(files[i].data);
  return 0;
}
