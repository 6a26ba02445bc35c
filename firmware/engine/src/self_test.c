// A check that any owner of a board can run: are the sums right, and how many cycles do they take?
#include "engine.h"

// About 40 ms of unbroken vector work on the chip (modelled), to load its supply.
#define ROUNDS 600u
#define COLUMNS 384u
#define FRAMES 24u

typedef struct {
  int8_t weights[OIDO_BLOCK_ROWS * COLUMNS];
  int8_t codes[(FRAMES + 1) * COLUMNS];
  int8_t multipliers[OIDO_BLOCK_ROWS * COLUMNS / OIDO_GROUP];
  float ones[FRAMES];
  float expected[FRAMES * OIDO_BLOCK_ROWS];
  float found[FRAMES * OIDO_BLOCK_ROWS];
  int64_t sums[(FRAMES + 1) * OIDO_BLOCK_ROWS];
} sum_test;

_Static_assert(sizeof(sum_test) <= sizeof(oido_search_scratch), "it borrows the search's scratch");

static void fill(int8_t *codes, uint32_t count, uint32_t reach) {
  for (uint32_t i = 0; i < count; i++) {
    codes[i] = (int8_t)(oido_mix(oido_mix(count, i), 0) % (2 * reach + 1) - reach);
  }
}

static bool sums_are_right(sum_test *test, bool grouped, bool paired) {
  fill(test->weights, sizeof test->weights, 127);
  fill(test->codes, sizeof test->codes, 127);
  fill(test->multipliers, sizeof test->multipliers, 15);
  for (uint32_t i = 0; i < FRAMES; i++) test->ones[i] = 1;
  oido_block block = {
      test->weights, grouped ? test->multipliers : NULL, test->ones, test->ones, COLUMNS, paired};
  oido_frames frames = {test->codes, test->ones, COLUMNS, FRAMES};
  oido_product_plain(&block, &frames, test->expected, OIDO_BLOCK_ROWS, false, test->sums);
  for (uint32_t round = 0; round < ROUNDS / 3; round++) {
    oido_product(&block, &frames, test->found, OIDO_BLOCK_ROWS, false, test->sums);
    for (uint32_t i = 0; i < FRAMES * OIDO_BLOCK_ROWS; i++) {
      if (oido_bits(test->found[i]) != oido_bits(test->expected[i])) return false;
    }
  }
  return true;
}

void oido_self_test(oido_engine *engine, oido_self_test_report *report) {
  sum_test *test = (sum_test *)engine->encoder.space.work;
  bool right = sums_are_right(test, false, false) && sums_are_right(test, true, false) &&
               sums_are_right(test, false, true);

  // Noise that swells and fades, for two full chunks.
  oido_start(engine, NULL, OIDO_RECORDING);
  const oido_turn *turn = &engine->turn;
  for (uint32_t hop = 0; hop < 2 * engine->contents.chunk_frames * OIDO_HOPS_PER_FRAME; hop++) {
    int16_t samples[OIDO_HOP];
    for (uint32_t i = 0; i < OIDO_HOP; i++) {
      samples[i] = (int16_t)((int8_t)oido_mix(oido_mix(hop, i), 0) * (int32_t)(1 + hop % 24));
    }
    oido_feed(engine, samples, OIDO_HOP);
  }
  if (engine->contents.longest_frames) oido_finish(engine);
  *report = (oido_self_test_report){right,
                                    turn->digest,
                                    turn->result.samples,
                                    turn->front_end_cycles,
                                    turn->network_cycles,
                                    turn->search_cycles};
  oido_start(engine, NULL, OIDO_RECORDING);
}
