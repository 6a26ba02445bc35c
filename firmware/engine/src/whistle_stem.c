// Three 3 x 3 convolutions with a stride of 2 over time and bands, and a projection. Each row of
// time is passed on as soon as it is complete, so no stage's whole output is ever held.
#include "whistle_network.h"

#define FIRST_BANDS (OIDO_BANDS / 2)
#define FIRST_FLOATS (FIRST_BANDS * WHISTLE_MAX_CHANNELS)

// In the work buffer. Rows are [band][channel].
typedef struct {
  float row[FIRST_FLOATS];  // the latest stage's output
  float second_sums[FIRST_FLOATS / 2];
  float third_sums[FIRST_FLOATS / 4];
} stem_rows;

_Static_assert(sizeof(stem_rows) <= WHISTLE_WORK_BYTES, "the stem uses the work buffer");
_Static_assert(FIRST_FLOATS <= 2 * WHISTLE_ROW_FLOATS, "its first product uses the rows");
_Static_assert(FIRST_BANDS / 2 <= WHISTLE_BATCH, "a row's bands are one batch");

static void convolve_features(whistle_network *network, const whistle_stem *stem,
                              const int16_t *features, uint32_t hops, uint32_t time, float *out) {
  int16_t *patches = (int16_t *)network->scratch->heads, *sums = (int16_t *)network->scratch->rows;
  memset(patches, 0, FIRST_BANDS * WHISTLE_STEM_PATCH * sizeof *patches);
  for (uint32_t tap = 0, hop = 2 * time - 1; tap < 3; tap++, hop++) {
    if (hop >= hops) continue;
    const int16_t *pair = features + hop * OIDO_BANDS;
    int16_t *patch = patches + 3 * tap, before = 0;
    for (uint32_t n = FIRST_BANDS; n; n--, pair += 2, patch += WHISTLE_STEM_PATCH) {
      patch[0] = before;
      patch[1] = pair[0];
      patch[2] = before = pair[1];
    }
  }
  uint32_t channels = network->model.sizes->channels;
  oido_fine_product(patches, stem->kernel, sums, FIRST_BANDS, WHISTLE_STEM_PATCH,
                    channels / WHISTLE_SLAB);
  for (uint32_t first = 0; first < channels; first += WHISTLE_SLAB) {
    float gains[WHISTLE_SLAB], *target = out + first;
    UNROLLED(i, WHISTLE_SLAB) gains[i] = stem->gains[first + i];
    for (uint32_t n = FIRST_BANDS; n; n--, sums += WHISTLE_SLAB, target += channels) {
      float values[WHISTLE_SLAB];
      UNROLLED(i, WHISTLE_SLAB) values[i] = sums[i] * gains[i];
      UNROLLED(i, WHISTLE_SLAB) target[i] = values[i];
    }
  }
  whistle_curve(network, OIDO_CURVE_SILU, out, FIRST_BANDS * channels);
}

// Adds one row of the depthwise kernel, over a row of twice `bands` bands.
static void add_taps(const float *kernel, const float *row, float *sums, uint32_t bands,
                     uint32_t channels) {
  for (uint32_t band = 0; band < bands; band++, sums += channels) {
    for (uint32_t tap = band ? 0 : 1; tap < 3; tap++) {
      oido_multiply_add(row + (2 * band + tap - 1) * channels, kernel + tap * channels, sums,
                        channels);
    }
  }
}

// Takes row `time` of `times`. If that completes one of the stage's own, it replaces it by that.
static bool run_stage(whistle_network *network, const whistle_stem_stage *stage, float *row,
                      uint32_t time, uint32_t times, float *sums, uint32_t bands) {
  whistle_scratch *scratch = network->scratch;
  uint32_t channels = network->model.sizes->channels;
  add_taps(stage->kernel + (1 + time % 2) * 3 * channels, row, sums, bands, channels);
  if (time % 2 == 0 && time + 1 < times) return false;
  whistle_input input = {scratch->codes, scratch->scales, bands};
  for (uint32_t band = 0; band < bands; band++) {
    oido_whistle_rotate(&scratch->multiplier, sums + band * channels, channels, 1, &input, band);
  }
  memset(sums, 0, bands * channels * sizeof *sums);
  add_taps(stage->kernel, row, sums, bands, channels);
  oido_whistle_multiply(&scratch->multiplier, &stage->pointwise, 0, channels, &input, row,
                        channels);
  whistle_curve(network, OIDO_CURVE_SILU, row, bands * channels);
  return true;
}

static bool project(whistle_network *network, const whistle_stem *stem) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_multiplier *multiplier = &network->scratch->multiplier;
  whistle_input input = {(int8_t *)network->work, network->scratch->scales, 0};
  for (uint32_t first = 0; first < network->count; first += input.frames) {
    input.frames = whistle_batch(network->count - first);
    for (uint32_t i = 0; i < input.frames; i++) {
      oido_whistle_rotate(multiplier, whistle_frame_at(sizes, network->area, first + i).lanes,
                          WHISTLE_STEM_BANDS * sizes->channels, 1, &input, i);
    }
    oido_whistle_multiply(multiplier, &stem->projection, 0, sizes->width, &input,
                          whistle_frame_at(sizes, network->area, first).x,
                          whistle_frame_floats(sizes));
    if (!network->advance(network->context)) return false;
  }
  return true;
}

bool oido_whistle_run_stem(whistle_network *network, const int16_t *features, uint32_t hops) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_stem stem;
  oido_whistle_read_stem(sizes, whistle_begin_record(network, network->model.stem), &stem);
  stem_rows *rows = memset(network->work, 0, sizeof *rows);
  uint32_t times = (hops + 1) / 2, channels = sizes->channels;
  for (uint32_t time = 0; time < times; time++) {
    convolve_features(network, &stem, features, hops, time, rows->row);
    if (!run_stage(network, &stem.stages[0], rows->row, time, times, rows->second_sums,
                   FIRST_BANDS / 2) ||
        !run_stage(network, &stem.stages[1], rows->row, time / 2, (times + 1) / 2, rows->third_sums,
                   FIRST_BANDS / 4)) {
      continue;
    }
    float *flat = whistle_frame_at(sizes, network->area, time / 4).lanes;
    for (uint32_t channel = 0; channel < channels; channel++) {
      for (uint32_t band = 0; band < WHISTLE_STEM_BANDS; band++) {
        *flat++ = rows->row[band * channels + channel];
      }
    }
    if (time / 4 % WHISTLE_BATCH == 0 && !network->advance(network->context)) return false;
  }
  return project(network, &stem);
}
