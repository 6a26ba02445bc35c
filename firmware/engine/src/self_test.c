// A check that any owner of a board can run: are the sums right, and how many cycles do they take?
#include "engine.h"
#include "filters.h"
#include "whistle.h"

// About 40 ms of unbroken vector work on the chip (modelled), to load its supply.
#define ROUNDS 600u
#define COLUMNS 384u
#define FRAMES 24u

typedef struct {
  _Alignas(OIDO_ALIGNMENT) int8_t weights[OIDO_BLOCK_ROWS * COLUMNS];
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
  for (uint32_t round = 0; round < ROUNDS / 2; round++) {
    oido_product(&block, &frames, test->found, OIDO_BLOCK_ROWS, false, test->sums);
    for (uint32_t i = 0; i < FRAMES * OIDO_BLOCK_ROWS; i++) {
      if (oido_bits(test->found[i]) != oido_bits(test->expected[i])) return false;
    }
  }
  return true;
}

// The 16-bit filters use the vector unit's other accumulators.
static bool filters_are_right(int16_t *scratch) {
  enum { CHANNELS = 64, TAPS = 31, SIZE = (TAPS + 2) * CHANNELS };
  int16_t *weights = scratch + SIZE, *expected = weights + SIZE, *found = expected + CHANNELS;
  for (uint32_t i = 0; i < 2 * SIZE; i++) {
    scratch[i] = (int16_t)((int16_t)oido_mix(oido_mix(SIZE, i), 0) / (i < SIZE ? 1 : TAPS));
  }
  oido_depthwise_plain(scratch, weights, expected, CHANNELS, TAPS);
  OIDO_FASTEST(oido_depthwise)(scratch, weights, found, CHANNELS, TAPS);
  for (uint32_t i = 0; i < CHANNELS; i++) {
    if (found[i] != expected[i]) return false;
  }
  return true;
}

// Only those that the model can need.
static bool kernels_are_right(oido_engine *engine) {
  void *scratch = engine->encoder.space.work;
  if (!sums_are_right(scratch, false, false)) return false;
  if (engine->contents.whistle) return oido_whistle_sums_are_right(engine);
  if (!engine->contents.front_end.centred) return sums_are_right(scratch, true, false);
  return sums_are_right(scratch, false, true) && filters_are_right(scratch);
}

void oido_self_test(oido_engine *engine, oido_self_test_report *report) {
  bool right = kernels_are_right(engine);

  // Noise that swells and fades, for the whole chunks that come nearest to a second.
  oido_start(engine, NULL, OIDO_RECORDING);
  const oido_turn *turn = &engine->turn;
  uint32_t chunk = engine->contents.chunk_frames, frames = chunk > 16 ? chunk : 2 * chunk;
  for (uint32_t hop = 0; hop < frames * OIDO_HOPS_PER_FRAME - engine->contents.front_end.centred;
       hop++) {
    int16_t samples[OIDO_HOP];
    for (uint32_t i = 0; i < OIDO_HOP; i++) {
      samples[i] = (int16_t)((int8_t)oido_mix(oido_mix(hop, i), 0) * (int32_t)(1 + hop % 24));
    }
    oido_feed(engine, samples, OIDO_HOP);
  }
  if (engine->contents.front_end.centred) oido_finish(engine);
  *report = (oido_self_test_report){right,
                                    turn->digest,
                                    turn->result.samples,
                                    turn->front_end_cycles,
                                    turn->network_cycles,
                                    turn->search_cycles};
  oido_start(engine, NULL, OIDO_RECORDING);
}
