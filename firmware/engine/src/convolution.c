// The convolution module. Its state is the gated frames that its kernel reaches: all of a whole
// utterance, or else those before the chunk and then the chunk's own. They are floats, or 16-bit
// integers if the kernel is.
#include "filters.h"
#include "row_kernels.h"
#include "workspace.h"

static uint32_t row_bytes(const oido_module *module) {
  return module->in.width * (module->convolution.scales ? sizeof(int16_t) : sizeof(float));
}

// The chunk's first frame in the state.
static uint8_t *own_rows(const oido_workspace *space, const oido_module *module, uint8_t *state) {
  uint32_t before = space->utterance ? space->position : module->convolution.taps / 2;
  return state + before * row_bytes(module);
}

oido_needs oido_convolution_needs(const oido_module *module) {
  uint32_t width = module->in.width, frames = module->in.frames;
  uint32_t kept = module->in.longest ? module->in.longest : module->convolution.taps / 2 + frames;
  return (oido_needs){.work = 2 * frames * width * sizeof(float),
                      .codes = (frames + 1) * width,
                      .state = (kept + 2) * row_bytes(module)};
}

void oido_gather_convolution(oido_workspace *space, const oido_module *module, void *state) {
  uint32_t width = module->in.width;
  oido_frames input = oido_normalized_input(space, module);
  oido_linear(space, &module->convolution.gated, &input, space->work, false);
  uint8_t *row = own_rows(space, module, state);
  for (uint32_t frame = 0; frame < space->frames; frame++, row += row_bytes(module)) {
    float *values = space->work + frame * 2 * width, *gates = values + width;
    oido_curve(space, OIDO_CURVE_SIGMOID, gates, width);
    if (module->convolution.scales) {
      OIDO_FASTEST(oido_gate)(values, gates, (int16_t *)row, width);
    } else {
      oido_multiply(values, gates, (float *)row, width);
    }
  }
}

// One frame, from `taps` rows, of which the first meets the kernel's tap `first`.
static void filter(oido_workspace *space, const oido_module *module, const void *rows,
                   uint32_t first, uint32_t taps, float *out) {
  const oido_convolution *layer = &module->convolution;
  uint32_t width = module->in.width;
  const void *kernel = layer->kernel + first * row_bytes(module);
  if (layer->scales) {
    int16_t *sums = (int16_t *)space->codes;
    OIDO_FASTEST(oido_depthwise)(rows, kernel, sums, width, taps);
    OIDO_FASTEST(oido_widen)(sums, layer->scales, layer->biases, out, width);
    return;
  }
  memcpy(out, layer->biases, width * sizeof(float));
  for (uint32_t at = 0; at < taps * width; at += width) {
    oido_multiply_add((const float *)rows + at, (const float *)kernel + at, out, width);
  }
}

void oido_run_convolution(oido_workspace *space, const oido_module *module, void *state) {
  uint32_t width = module->in.width, frames = space->frames, bytes = row_bytes(module);
  uint32_t reach = module->convolution.taps / 2, end = oido_visible_end(space);
  const uint8_t *row = own_rows(space, module, state);
  for (uint32_t frame = 0; frame < frames; frame++, row += bytes) {
    uint32_t position = space->position + frame;
    uint32_t before = OIDO_MIN(reach, position), after = OIDO_MIN(reach, end - 1 - position);
    filter(space, module, row - before * bytes, reach - before, before + 1 + after,
           space->work + frame * width);
  }
  for (uint32_t frame = 0; frame < reach && !space->utterance; frame++) {
    memcpy((uint8_t *)state + frame * bytes, (uint8_t *)state + (frames + frame) * bytes, bytes);
  }
  oido_curve(space, OIDO_CURVE_SILU, space->work, frames * width);
  oido_frames mixed = oido_round_frames(space, NULL, space->work, width, width);
  oido_linear(space, &module->convolution.out, &mixed, space->x, true);
}
