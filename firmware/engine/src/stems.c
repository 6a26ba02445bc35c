// The first module of a network, which turns features into frames.
#include "filters.h"
#include "levels.h"
#include "workspace.h"

// Subsampling halves the bands twice. Its second convolution takes this many frames at a time, so
// that its weights come no faster than PSRAM can bring them.
#define WIDE_BANDS (OIDO_BANDS / 2)
#define NARROW_BANDS (OIDO_BANDS / 4)
#define GROUP_FRAMES 2u
#define SLICE_BANDS (NARROW_BANDS / OIDO_SUBSAMPLING_SLICES)

// Two convolutions of three taps, the second with a stride of two. The state is the last frame
// between them: its codes and then its scale.
static void run_causal(oido_workspace *space, const oido_module *module, int8_t *state) {
  uint32_t width = module->out.width, hops = space->frames, frames = hops / 2;
  int8_t *between = (int8_t *)space->work;
  float *between_scales = space->work_scales;
  if (!space->position) memset(state, 0, width + sizeof(float));
  memcpy(between, state, width);
  memcpy(between_scales, state + width, sizeof(float));

  // Features share one scale, so a hop's three taps are simply a row that overlaps the next.
  memcpy(space->codes, (const int8_t *)space->features - 2 * OIDO_BANDS, (hops + 2) * OIDO_BANDS);
  for (uint32_t frame = 0; frame < frames; frame++) space->scales[frame] = space->feature_step;
  for (uint32_t first = 0; first < hops; first += frames) {
    oido_frames taps = {space->codes + first * OIDO_BANDS, space->scales, OIDO_BANDS, frames};
    oido_linear(space, &module->stem.first, &taps, space->x, false);
    oido_curve(space, OIDO_CURVE_GELU, space->x, frames * width);
    for (uint32_t frame = 0; frame < frames; frame++) {
      uint32_t at = 1 + first + frame;
      between_scales[at] = oido_quantize(space->x + frame * width, between + at * width, width);
    }
  }
  memcpy(state, between + hops * width, width);
  memcpy(state + width, between_scales + hops, sizeof(float));

  for (uint32_t tap = 0; tap < 3; tap++) {
    for (uint32_t frame = 0; frame < frames; frame++) {
      space->scales[frame] = between_scales[2 * frame + tap];
    }
    oido_matrix matrix = oido_matrix_at(&module->stem.second, tap);
    oido_frames taps = {between + tap * width, space->scales, 2 * width, frames};
    oido_linear(space, &matrix, &taps, space->x, tap > 0);
  }
  oido_curve(space, OIDO_CURVE_GELU, space->x, frames * width);
  for (uint32_t frame = 0; frame < frames; frame++) {
    float *row = space->x + frame * width;
    oido_sinusoids(oido_curve_pieces(space, OIDO_CURVE_SINE), module->stem.turns,
                   space->position / 2 + frame, space->work, width / 2);
    oido_add(row, space->work, 1, row, width);
  }
}

// The first convolution's row that is centred on the chunk's hop `middle`, in `x`: a band of
// padding, and then [band][channel]. A row outside the utterance is all padding.
static const int16_t *first_convolution(oido_workspace *space, const oido_subsampling *layer,
                                        int32_t middle) {
  uint32_t channels = layer->second.rows;
  int16_t *row = (int16_t *)space->x;
  bool inside = middle + (int32_t)space->position >= 0 && middle < (int32_t)space->frames;
  memset(row, 0, (inside ? 1 : 1 + WIDE_BANDS) * channels * sizeof *row);
  if (!inside) return row;
  static const int16_t SILENT[OIDO_BANDS];
  const int16_t *own = (const int16_t *)space->features + middle * (int32_t)OIDO_BANDS;
  const int16_t *hops[3] = {own - OIDO_BANDS, own,
                            middle + 1 < (int32_t)space->frames ? own + OIDO_BANDS : SILENT};
  // The last tap stands for 1, and its weight is the bias.
  _Alignas(OIDO_ALIGNMENT) int16_t patch[16] = {[9] = (int16_t)(1 / OIDO_FEATURE_STEP)};
  for (uint32_t band = 0; band < WIDE_BANDS; band++) {
    for (uint32_t tap = 0; tap < 3; tap++) {
      patch[3 * tap] = patch[3 * tap + 2];
      patch[3 * tap + 1] = hops[tap][2 * band];
      patch[3 * tap + 2] = hops[tap][2 * band + 1];
    }
    OIDO_FASTEST(oido_spread)(patch, layer->first, row + (1 + band) * channels, channels);
  }
  return row;
}

// Leaves `count` frames from `first` on at the start of `work`, as [frame][band][channel]. Each
// time tap has its own matrix, whose input is three neighbouring bands.
static void second_convolution(oido_workspace *space, const oido_subsampling *layer, uint32_t first,
                               uint32_t count, oido_preloader *preloader) {
  uint32_t channels = layer->second.rows, columns = 3 * channels;
  int8_t *codes = (int8_t *)(space->work + GROUP_FRAMES * NARROW_BANDS * channels);
  oido_frames patches = {codes, space->scales, columns, count * NARROW_BANDS};
  for (uint32_t tap = 0; tap < 3; tap++) {
    for (uint32_t frame = 0, at = 0; frame < count; frame++) {
      const int16_t *row =
          first_convolution(space, layer, (int32_t)(4 * (first + frame) + 2 * tap) - 2);
      for (uint32_t band = 0; band < NARROW_BANDS; band++, at++) {
        space->scales[at] = oido_narrow(row + 2 * band * channels, codes + at * columns, columns);
      }
    }
    oido_matrix matrix = oido_matrix_at(&layer->second, tap);
    oido_matrix_product(&matrix, &patches, space->work, channels, tap > 0, space->sums, preloader);
  }
  oido_rectify(space->work, patches.count * channels);
}

// The projection is the largest matrix, so its input waits in `state` until the whole chunk is
// there: [slice][frame] of codes, and then of scales.
static void run_subsampling(oido_workspace *space, const oido_module *module, int8_t *state) {
  const oido_subsampling *layer = &module->subsampling;
  uint32_t frames = (space->frames + 3) / 4, columns = SLICE_BANDS * layer->second.rows;
  float *scales = (float *)(state + OIDO_SUBSAMPLING_SLICES * frames * columns);
  oido_span second = {layer->second.blocks, layer->projection.blocks};
  oido_span projection = {second.end, module->end};
  oido_preloader preloader = {0};
  oido_preloader_advance(&preloader, second);
  for (uint32_t first = 0; first < frames; first += GROUP_FRAMES) {
    uint32_t count = OIDO_MIN(GROUP_FRAMES, frames - first);
    oido_preloader_advance(&preloader, first + count < frames ? second : projection);
    second_convolution(space, layer, first, count, &preloader);
    for (uint32_t part = 0; part < count * OIDO_SUBSAMPLING_SLICES; part++) {
      uint32_t at =
          part % OIDO_SUBSAMPLING_SLICES * frames + first + part / OIDO_SUBSAMPLING_SLICES;
      scales[at] = oido_quantize(space->work + part * columns, state + at * columns, columns);
    }
  }
  for (uint32_t slice = 0; slice < OIDO_SUBSAMPLING_SLICES; slice++) {
    oido_frames input = {memcpy(space->work, state + slice * frames * columns, frames * columns),
                         scales + slice * frames, columns, frames};
    oido_matrix matrix = oido_matrix_at(&layer->projection, slice);
    oido_linear(space, &matrix, &input, space->x, slice > 0);
  }
}

oido_needs oido_stem_needs(const oido_module *module) {
  uint32_t hops = module->in.frames, width = module->out.width, frames = module->out.frames;
  if (module->record->kind == OIDO_RECORD_STEM) {
    return (oido_needs){.work = (hops + 4) * width,
                        .codes = (hops + 4) * OIDO_BANDS,
                        .rows = frames,
                        .state = width + sizeof(float)};
  }
  uint32_t channels = module->subsampling.second.rows, patches = GROUP_FRAMES * NARROW_BANDS;
  return (oido_needs){
      .x = (1 + WIDE_BANDS) * channels * sizeof(int16_t),
      .work = OIDO_MAX(patches * channels * sizeof(float) + (patches + 1) * 3 * channels,
                       (frames + 1) * SLICE_BANDS * channels),
      .rows = patches,
      .state = frames * (NARROW_BANDS * channels + OIDO_SUBSAMPLING_SLICES * sizeof(float))};
}

void oido_run_stem(oido_workspace *space, const oido_module *module, void *state) {
  (module->record->kind == OIDO_RECORD_STEM ? run_causal : run_subsampling)(space, module, state);
}
