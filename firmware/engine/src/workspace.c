// The modules that take each frame alone, and the choice among all of them.
#include "workspace.h"

oido_frames oido_round_frames(oido_workspace *space, const oido_norm *norm, const float *rows,
                              uint32_t stride, uint32_t width) {
  for (uint32_t frame = 0; frame < space->frames; frame++) {
    const float *row = rows + frame * stride;
    if (norm) {
      oido_normalize(norm, row, space->work, width);
      row = space->work;
    }
    space->scales[frame] = oido_quantize(row, space->codes + frame * width, width);
  }
  return (oido_frames){space->codes, space->scales, width, space->frames};
}

static void run_feed_forward(oido_workspace *space, const oido_module *module) {
  const oido_feed_forward *layer = &module->feed_forward;
  oido_matrix up = layer->up, down = layer->down;
  oido_frames input = oido_normalized_input(space, module);
  int8_t *codes = (int8_t *)space->work;
  oido_frames hidden = {codes, space->work_scales, up.rows, space->frames};
  for (uint32_t slice = 0; slice < layer->slices; slice++) {
    oido_linear(space, &up, &input, space->work, false);
    oido_curve(space, layer->curve, space->work, space->frames * up.rows);
    for (uint32_t frame = 0; frame < space->frames; frame++) {
      uint32_t at = frame * up.rows;
      space->work_scales[frame] = oido_quantize(space->work + at, codes + at, up.rows);
    }
    oido_linear(space, &down, &hidden, space->x, true);
    up.blocks += layer->slice_bytes;
    down.blocks += layer->slice_bytes;
  }
}

// A last frame that has no partner is paired with zeros.
static void run_stack(oido_workspace *space, const oido_module *module) {
  uint32_t width = module->in.width;
  if (space->frames % 2) memset(space->x + space->frames * width, 0, width * sizeof(float));
  space->frames = (space->frames + 1) / 2;
  oido_frames pairs = oido_round_frames(space, NULL, space->x, 2 * width, 2 * width);
  oido_linear(space, &module->projection, &pairs, space->x, false);
}

oido_needs oido_module_needs(const oido_module *module) {
  uint32_t width = module->in.width, frames = module->in.frames;
  oido_needs needs = {.work = width * sizeof(float), .codes = (frames + 1) * width};
  switch (module->record->kind) {
    case OIDO_RECORD_STEM:
    case OIDO_RECORD_SUBSAMPLING:
      return oido_stem_needs(module);
    case OIDO_RECORD_ATTENTION:
      return oido_attention_needs(module);
    case OIDO_RECORD_CONVOLUTION:
      return oido_convolution_needs(module);
    case OIDO_RECORD_FEED_FORWARD:
      needs.work = OIDO_MAX(needs.work, frames * module->feed_forward.up.rows * sizeof(float));
      break;
    case OIDO_RECORD_STACK:
      needs.codes += width;
      break;
  }
  return needs;
}

void oido_gather(oido_workspace *space, const oido_module *module, void *state) {
  bool attention = module->record->kind == OIDO_RECORD_ATTENTION;
  (attention ? oido_gather_attention : oido_gather_convolution)(space, module, state);
}

void oido_run_module(oido_workspace *space, const oido_module *module, void *state) {
  uint32_t width = module->in.width;
  float *x = space->x;
  switch (module->record->kind) {
    case OIDO_RECORD_STEM:
    case OIDO_RECORD_SUBSAMPLING:
      oido_run_stem(space, module, state);
      break;
    case OIDO_RECORD_STACK:
      run_stack(space, module);
      break;
    case OIDO_RECORD_FEED_FORWARD:
      run_feed_forward(space, module);
      break;
    case OIDO_RECORD_ATTENTION:
      oido_run_attention(space, module, state);
      break;
    case OIDO_RECORD_CONVOLUTION:
      oido_run_convolution(space, module, state);
      break;
    case OIDO_RECORD_NORM:
      for (uint32_t frame = 0; frame < space->frames; frame++) {
        oido_normalize(&module->norm, x + frame * width, x + frame * width, width);
      }
      break;
    case OIDO_RECORD_POOL:
      for (uint32_t frame = 0; frame < space->frames; frame += 2) {
        oido_add(x + frame * width, x + (frame + 1) * width, 0.5f, x + frame / 2 * width, width);
      }
      break;
    case OIDO_RECORD_PROJECT: {
      oido_frames input = oido_round_frames(space, NULL, x, width, width);
      oido_linear(space, &module->projection, &input, x, false);
      break;
    }
  }
}
