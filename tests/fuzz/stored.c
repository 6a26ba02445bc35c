// Models and grammars. Each gets a right size and checksum, and if the
// engine accepts it, recognises with it.
#include "fuzz.h"

#define SAMPLES 14000
#define MOST_MEMORY (64u << 20)
#define MOST_RECORDS 256
// A record's kind, size and six values; or the part of a grammar's header that has its counts.
#define HEADER_WORDS 8

static file model_files[MOST_COMPANIONS], grammars[MOST_COMPANIONS];
static oido_model models[MOST_COMPANIONS];
static size_t model_count, grammar_count;
static int16_t samples[SAMPLES];
unsigned accepted;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count, (void)arguments;
  grammar_count = read_companions("grammar", grammars);
  model_count = read_companions("model", model_files);
  for (size_t i = 0; i < model_count; i++) {
    REQUIRE(!oido_model_open(&models[i], model_files[i].data, model_files[i].size));
  }
  // Bursts that change in pitch and level, since steady sound never reaches the network.
  for (int i = 0; i < SAMPLES; i++) {
    int burst = i / 900;
    samples[i] = (int16_t)((i * (7 + burst * 13 % 47) % 256 - 128) * (burst % 4 * 80) + i % 3);
  }
  return 0;
}

static void check_text(const char *text) { REQUIRE(strlen(text) < OIDO_TEXT_BYTES); }

static void recognise(const oido_model *model, const oido_grammar *grammar, uint32_t choice) {
  oido_memory wanted;
  oido_memory_wanted(model, &wanted);
  if (wanted.fast > MOST_MEMORY || wanted.large > MOST_MEMORY) return;
  file fast = allocate_file(wanted.fast);
  file large = allocate_file((size_t)wanted.large + (choice & 1 ? wanted.cache : 0));
  memset(fast.data, 0xFF, fast.size);
  memset(large.data, 0xFF, large.size);
  oido_engine *engine;
  REQUIRE(!oido_engine_create(&engine, model, fast.data, fast.size, large.data, large.size));
  if (choice % 32 == 2) oido_self_test(engine, &(oido_self_test_report){0});
  if (choice & 8) oido_set_language(engine, "es");
  oido_start(engine, grammar, choice & 2 ? OIDO_LIVE : OIDO_RECORDING);
  // Now and then, for longer than a turn can last.
  for (int repeats = choice % 256 == 4 ? 40 : 1; repeats; repeats--) {
    oido_feed(engine, samples, SAMPLES);
    check_text(oido_get_partial(engine));
  }
  oido_finish(engine);
  const oido_result *result = oido_get_result(engine);
  REQUIRE(oido_get_phase(engine) == OIDO_DONE && result->kind <= OIDO_FREE);
  REQUIRE(result->confidence <= 100 && (grammar || result->kind != OIDO_COMMAND));
  check_text(result->text);
  check_text(result->heard);
  check_text(result->nearest);
  accepted++;
  free(fast.data);
  free(large.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < OIDO_PREFIX_BYTES) return 0;
  limit_time();
  file input = allocate_file(size);
  uint32_t *prefix = memcpy(input.data, data, size);
  prefix[2] = (uint32_t)size;
  prefix[3] = oido_crc32(0, data + OIDO_PREFIX_BYTES, size - OIDO_PREFIX_BYTES);
  oido_model model;
  oido_grammar grammar;
  if (!oido_model_open(&model, input.data, size)) {
    REQUIRE(strlen(model.name) + strlen(model.language) < size);
    REQUIRE(strlen(model.units) + strlen(model.licence) < size);
    bool fits = false;
    for (size_t i = 0; i < grammar_count && !fits && prefix[3] >> 30; i++) {
      fits = !oido_grammar_open(&grammar, &model, grammars[i].data, grammars[i].size);
    }
    recognise(&model, fits ? &grammar : NULL, prefix[3]);
  }
  for (size_t i = 0; i < model_count; i++) {
    if (!oido_grammar_open(&grammar, &models[i], input.data, size)) {
      recognise(&models[i], &grammar, prefix[3]);
    }
  }
  free(input.data);
  return 0;
}

static uint32_t draw(uint64_t *state, uint32_t below) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33) % below;
}

static void change_word(uint8_t *place, uint64_t *state) {
  // Among them: the largest float, infinities, and a float that is not a number.
  static const uint32_t edges[] = {0,          1,          0xFFFF,     0x10000,    0x7F7FFFFF,
                                   0x7F800000, 0x7FFFFFFF, 0x80000000, 0xFF800000, 0xFFFFFFFF};
  uint32_t word;
  memcpy(&word, place, sizeof word);
  const uint32_t choices[] = {edges[draw(state, sizeof edges / sizeof *edges)],
                              word + 1,
                              word - 1,
                              word * 2,
                              word / 2,
                              word ^ 1u << draw(state, 32),
                              draw(state, 65)};
  memcpy(place, &choices[draw(state, sizeof choices / sizeof *choices)], sizeof word);
}

// Any record of a model, however small, or all of a grammar.
static file draw_part(file whole, uint64_t *state) {
  file parts[MOST_RECORDS], rest = {whole.data + OIDO_PREFIX_BYTES, whole.size - OIDO_PREFIX_BYTES};
  uint32_t count = 0, size;
  while (whole.data[3] == 'O' && count < MOST_RECORDS && rest.size >= 4 * HEADER_WORDS) {
    memcpy(&size, rest.data + 4, sizeof size);
    if (size < 4 * HEADER_WORDS || size > rest.size) break;
    parts[count++] = (file){rest.data, size};
    rest = (file){rest.data + size, rest.size - size};
  }
  return count ? parts[draw(state, count)] : rest;
}

// Most of a model is weights, and a byte more or less spoils all that follows, so aim.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  if (size < OIDO_PREFIX_BYTES + 4 * HEADER_WORDS) return LLVMFuzzerMutate(data, size, room);
  uint64_t state = seed;
  file part = draw_part((file){data, size}, &state);
  size_t words = part.size / 4, after = (size_t)(data + size - part.data) - part.size;
  switch (draw(&state, 16)) {
    case 0:
      return LLVMFuzzerMutate(data, size, room);
    case 1:  // left out
      memmove(part.data, part.data + part.size, after);
      return size - part.size;
    case 2:  // twice
      if (size + part.size > room) return size;
      memmove(part.data + part.size, part.data, part.size + after);
      return size + part.size;
    case 3:
    case 4:
    case 5:
      LLVMFuzzerMutate(part.data, part.size, part.size);
      return size;
    default:
      if (draw(&state, 2)) words = draw(&state, 4) || words < 64 ? HEADER_WORDS : 64;
      change_word(part.data + 4 * draw(&state, (uint32_t)words), &state);
      return size;
  }
}
