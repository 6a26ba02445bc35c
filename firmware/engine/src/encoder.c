#include "encoder.h"

#include "port.h"

void oido_encoder_place(oido_encoder *encoder, const oido_contents *contents, uint32_t least_work,
                        oido_arena *fast, oido_arena *large) {
  *encoder = (oido_encoder){
      .space.curves = contents->curves,
      .stages = oido_arena_take(large, contents->module_count * sizeof(oido_stage)),
      .stage_count = contents->module_count,
      .chunk_frames = contents->chunk_frames,
      .feature_step = contents->front_end.scale->step,
  };
  oido_shape features = oido_feature_shape(contents);
  oido_stage stage = {.module.out = features};
  uint32_t x = 0, work = least_work, codes = 0;
  const oido_record *record = contents->first_module;
  for (uint32_t i = 0; i < contents->module_count; i++, record = oido_next_record(record)) {
    oido_read_module(record, stage.module.out, &stage.module);
    oido_needs needs = oido_module_needs(&stage.module);
    x = OIDO_MAX(x, stage.module.out.frames * stage.module.out.width * (uint32_t)sizeof(float));
    work = OIDO_MAX(work, needs.work);
    codes = OIDO_MAX(codes, needs.codes);
    stage.state = oido_arena_take(large, needs.state);
    encoder->weight_bytes += record->size;
    if (encoder->stages) encoder->stages[i] = stage;
  }
  // In the order of how much each gains from SRAM.
  oido_workspace *space = &encoder->space;
  uint32_t frames = features.frames / 2;
  space->sums = oido_arena_take_fast(fast, large, (frames + 1) * OIDO_BLOCK_ROWS * sizeof(int64_t));
  space->scales = oido_arena_take_fast(fast, large, frames * sizeof(float));
  space->work_scales = oido_arena_take_fast(fast, large, (features.frames + 1) * sizeof(float));
  space->codes = oido_arena_take_fast(fast, large, codes);
  space->work = oido_arena_take_fast(fast, large, work);
  space->x = oido_arena_take_fast(fast, large, x);
}

// Multiply-adds for each byte read: the fewer, the more the module waits on memory.
static uint32_t reuse(const oido_module *module) {
  uint32_t bits = 8;
  if (module->record->kind == OIDO_RECORD_FEED_FORWARD) bits = module->feed_forward.up.bits;
  if (module->record->kind == OIDO_RECORD_ATTENTION) bits = module->attention.key.bits;
  return module->out.frames * 8 / bits;
}

void oido_encoder_cache(oido_encoder *encoder, oido_arena *large) {
  for (uint32_t level = 1; level <= 4 * encoder->chunk_frames; level++) {
    for (uint32_t i = 0; i < encoder->stage_count; i++) {
      oido_module *module = &encoder->stages[i].module;
      uint32_t bytes = module->record->size;
      if (reuse(module) != level || !oido_arena_fits(large, bytes)) continue;
      oido_read_module(memcpy(oido_arena_take(large, bytes), module->record, bytes), module->in,
                       module);
    }
  }
}

static oido_span weights_of(const oido_encoder *encoder, uint32_t index) {
  if (index >= encoder->stage_count) return (oido_span){NULL, NULL};
  const oido_record *record = encoder->stages[index].module.record;
  return (oido_span){(const uint8_t *)record, (const uint8_t *)oido_next_record(record)};
}

oido_shape oido_encode(oido_encoder *encoder, const int8_t *features, uint32_t position,
                       uint32_t frames, uint32_t stages) {
  oido_workspace *space = &encoder->space;
  oido_preloader_advance(&space->preloader, weights_of(encoder, 0));
  for (uint32_t i = 0; i < stages; i++) {
    const oido_stage *stage = &encoder->stages[i];
    uint32_t rate = stage->module.in.frames / encoder->chunk_frames;
    space->frames = frames * rate;
    space->position = position * rate;
    oido_preloader_advance(&space->preloader, weights_of(encoder, i + 1));
    oido_run_module(space, &stage->module, stage->state, features, encoder->feature_step);
  }
  // No preload may outlast the call: the caller might write to flash next.
  oido_port_preload(NULL, 0);
  oido_shape out = encoder->stages[stages - 1].module.out;
  return (oido_shape){out.width, frames * out.frames / encoder->chunk_frames};
}
