// The network's modules, but for attention. training/network.py is their float reference.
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

static oido_frames normalized_input(oido_workspace *space, const oido_module *module) {
  return oido_round_frames(space, &module->norm, space->x, module->in.width, module->in.width);
}

static void add_positions(oido_workspace *space, const oido_module *module, uint32_t frames) {
  uint32_t width = module->out.width, half = width / 2;
  for (uint32_t frame = 0; frame < frames; frame++) {
    for (uint32_t i = 0; i < half; i++) {
      uint32_t phase = (space->position / 2 + frame) * module->stem.turns[i];
      space->work[i] = (float)(int32_t)phase * 0x1p-28f;
      space->work[half + i] = (float)(int32_t)(phase + (1u << 30)) * 0x1p-28f;
    }
    oido_curve(space, OIDO_CURVE_SINE, space->work, width);
    oido_add(space->x + frame * width, space->work, 1, space->x + frame * width, width);
  }
}

// Two convolutions of three taps, the second with a stride of two. The state is the last frame
// between them: its codes and then its scale.
static void run_stem(oido_workspace *space, const oido_module *module, int8_t *state,
                     const int8_t *features, float feature_step) {
  uint32_t width = module->out.width, hops = space->frames, frames = hops / 2;
  int8_t *between = (int8_t *)space->work;
  float *between_scales = space->work_scales;
  memcpy(between, state, width);
  memcpy(between_scales, state + width, sizeof(float));

  // Features share one scale, so a hop's three taps are simply a row that overlaps the next.
  memcpy(space->codes, features, (hops + 2) * OIDO_BANDS);
  for (uint32_t frame = 0; frame < frames; frame++) space->scales[frame] = feature_step;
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
  add_positions(space, module, frames);
}

static void run_feed_forward(oido_workspace *space, const oido_module *module) {
  const oido_feed_forward *layer = &module->feed_forward;
  oido_matrix up = layer->up, down = layer->down;
  oido_frames input = normalized_input(space, module);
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

// `gated` holds the frames that the kernel reaches back to, and has room for the chunk's own.
static void run_convolution(oido_workspace *space, const oido_module *module, float *gated) {
  const oido_convolution *layer = &module->convolution;
  uint32_t width = module->in.width, frames = space->frames, reach = layer->taps / 2;
  oido_frames input = normalized_input(space, module);
  oido_linear(space, &layer->gated, &input, space->work, false);
  for (uint32_t frame = 0; frame < frames; frame++) {
    float *values = space->work + frame * 2 * width, *gates = values + width;
    oido_curve(space, OIDO_CURVE_SIGMOID, gates, width);
    oido_multiply(values, gates, gated + (reach + frame) * width, width);
  }
  for (uint32_t frame = 0; frame < frames; frame++) {
    float *out = space->work + frame * width;
    memcpy(out, layer->kernel + layer->taps * width, width * sizeof(float));
    for (uint32_t tap = 0; tap < layer->taps && frame + tap < reach + frames; tap++) {
      oido_multiply_add(gated + (frame + tap) * width, layer->kernel + tap * width, out, width);
    }
  }
  for (uint32_t frame = 0; frame < reach; frame++) {
    memcpy(gated + frame * width, gated + (frames + frame) * width, width * sizeof(float));
  }
  oido_curve(space, OIDO_CURVE_SILU, space->work, frames * width);
  oido_frames mixed = oido_round_frames(space, NULL, space->work, width, width);
  oido_linear(space, &layer->out, &mixed, space->x, true);
}

oido_needs oido_module_needs(const oido_module *module) {
  uint32_t width = module->in.width, frames = module->in.frames;
  uint32_t row_bytes = width * sizeof(float);
  oido_needs needs = {row_bytes, (frames + 1) * width, 0};
  switch (module->record->kind) {
    case OIDO_RECORD_STEM:
      needs.work = (frames + 4) * module->out.width;
      needs.codes = (frames + 4) * width;
      needs.state = module->out.width + sizeof(float);
      break;
    case OIDO_RECORD_FEED_FORWARD:
      needs.work = OIDO_MAX(row_bytes, frames * module->feed_forward.up.rows * sizeof(float));
      break;
    case OIDO_RECORD_ATTENTION:
      return oido_attention_needs(module);
    case OIDO_RECORD_CONVOLUTION:
      needs.work = 2 * frames * row_bytes;
      needs.state = (module->convolution.taps / 2 + frames) * row_bytes;
      break;
  }
  return needs;
}

void oido_run_module(oido_workspace *space, const oido_module *module, void *state,
                     const int8_t *features, float feature_step) {
  uint32_t width = module->in.width;
  float *x = space->x;
  switch (module->record->kind) {
    case OIDO_RECORD_STEM:
      if (!space->position) memset(state, 0, oido_module_needs(module).state);
      run_stem(space, module, state, features, feature_step);
      break;
    case OIDO_RECORD_FEED_FORWARD:
      run_feed_forward(space, module);
      break;
    case OIDO_RECORD_ATTENTION:
      oido_run_attention(space, module, state);
      break;
    case OIDO_RECORD_CONVOLUTION:
      if (!space->position) memset(state, 0, oido_module_needs(module).state);
      run_convolution(space, module, state);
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
