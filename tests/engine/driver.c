// Runs the engine from C, for builds under sanitizers and for other processors.
//   driver MODEL GRAMMAR SAMPLES
// Prints the encoder's digest and the text.
#include "../fuzz/fuzz.h"
#include "inspect.h"

int main(int count, char **arguments) {
  REQUIRE(count == 4);
  file model_file = read_file(arguments[1]), grammar_file = read_file(arguments[2]);
  file samples = read_file(arguments[3]);
  oido_model model;
  oido_grammar grammar;
  REQUIRE(!oido_model_open(&model, model_file.data, model_file.size));
  REQUIRE(!oido_grammar_open(&grammar, &model, grammar_file.data, grammar_file.size));

  oido_memory wanted;
  oido_memory_wanted(&model, &wanted);
  void *fast = malloc(wanted.fast), *large = malloc(wanted.large);
  memset(fast, 0xFF, wanted.fast);
  memset(large, 0xFF, wanted.large);
  oido_engine *engine;
  REQUIRE(!oido_engine_create(&engine, &model, fast, wanted.fast, large, wanted.large));

  oido_start(engine, &grammar, OIDO_LIVE);
  oido_feed(engine, (const int16_t *)samples.data, samples.size / 2);
  oido_get_partial(engine);
  oido_finish(engine);
  printf("%u %s\n", (unsigned)oido_encoder_digest(engine), oido_get_result(engine)->text);

  free(fast);
  free(large);
  free(model_file.data);
  free(grammar_file.data);
  free(samples.data);
  return 0;
}
