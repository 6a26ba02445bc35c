#include "encoder.h"

#include "port.h"

// What a satellite can spare, besides the stack.
#define SPARE_SRAM_BYTES (96 * 1024 - OIDO_STACK_BYTES - OIDO_ALIGNMENT)

// A stretch of the turn, in hops.
typedef struct {
  uint32_t position;
  uint32_t hops;
  uint32_t utterance;
} stretch;

// In a whole utterance only two modules' states are in use at a time: that of one being run, and
// that of the next to gather. So they take turns at two buffers.
static void share_states(oido_encoder *encoder, const uint32_t bytes[2], oido_arena *large) {
  void *states[2] = {oido_arena_take(large, bytes[0]), NULL};
  states[1] = oido_arena_take(large, bytes[1]);
  for (uint32_t i = 0, turn = 0; encoder->stages && i < encoder->stage_count; i++) {
    turn += encoder->stages[i].module.middle != NULL;
    encoder->stages[i].state = states[turn % 2];
  }
}

void oido_encoder_place(oido_encoder *encoder, const oido_contents *contents, uint32_t least_work,
                        oido_arena *fast, oido_arena *large) {
  *encoder = (oido_encoder){
      .space.feature_step = contents->front_end.scale->step,
      .stages = oido_arena_take(large, contents->module_count * sizeof(oido_stage)),
      .stage_count = contents->module_count,
  };
  oido_stage stage = {.module.out = oido_feature_shape(contents)};
  oido_needs most = {.work = least_work};
  uint32_t shared[2] = {0}, turn = 0, utterance = 0;
  const oido_record *record = contents->first_module;
  for (uint32_t i = 0; i < contents->module_count; i++, record = oido_next_record(record)) {
    oido_read_module(record, stage.module.out, &stage.module);
    oido_needs needs = oido_module_needs(&stage.module);
    oido_shape out = stage.module.out;
    uint32_t row_bytes = out.width * (uint32_t)sizeof(float);
    most.x = OIDO_MAX(most.x, OIDO_MAX(needs.x, out.frames * row_bytes));
    most.work = OIDO_MAX(most.work, needs.work);
    most.codes = OIDO_MAX(most.codes, needs.codes);
    most.rows = OIDO_MAX(most.rows, OIDO_MAX(needs.rows, out.frames));
    utterance = OIDO_MAX(utterance, out.longest * row_bytes);
    turn += stage.module.middle != NULL;
    shared[turn % 2] = OIDO_MAX(shared[turn % 2], needs.state);
    if (!utterance) stage.state = oido_arena_take(large, needs.state);
    encoder->weight_bytes += (uint32_t)(stage.module.end - (const uint8_t *)record);
    if (encoder->stages) encoder->stages[i] = stage;
  }
  if (utterance) {
    share_states(encoder, shared, large);
    encoder->utterance = oido_arena_take(large, utterance);
  }
  // In the order of how much each gains from SRAM.
  oido_workspace *space = &encoder->space;
  uint32_t rows = most.rows;
  space->sums = oido_arena_take_fast(fast, large, (rows + 1) * OIDO_BLOCK_ROWS * sizeof(int64_t));
  space->scales = oido_arena_take_fast(fast, large, rows * sizeof(float));
  space->work_scales = oido_arena_take_fast(fast, large, (2 * rows + 1) * sizeof(float));
  space->codes = oido_arena_take_fast(fast, large, most.codes + OIDO_SLACK_BYTES);
  space->work = oido_arena_take_fast(fast, large, most.work + OIDO_SLACK_BYTES);
  space->x = oido_arena_take_fast(fast, large, most.x + OIDO_SLACK_BYTES);
  space->codes_bytes = most.codes;
  space->work_bytes = most.work;
  // The weights push the curves out of the cache between uses, and flash is slow to bring them
  // back.
  size_t bytes = OIDO_CURVE_COUNT * OIDO_CURVE_PIECES * sizeof(oido_piece);
  void *curves = fast->used + bytes <= SPARE_SRAM_BYTES ? oido_arena_take_fast(fast, large, bytes)
                                                        : oido_arena_take(large, bytes);
  space->curves = curves ? memcpy(curves, contents->curves, bytes) : NULL;
}

// The lower, the longer the module would wait on flash. That goes by its multiply-adds for each
// byte, but a feed-forward has more float work to hide the wait behind, and no state to fetch.
static uint32_t patience(const oido_module *module) {
  uint32_t frames = module->out.frames;
  switch (module->record->kind) {
    case OIDO_RECORD_SUBSAMPLING:
      return 0;  // it reads its second matrix again and again
    case OIDO_RECORD_FEED_FORWARD:
      return frames * 8 / module->feed_forward.up.bits + 1;
    case OIDO_RECORD_ATTENTION:
      return frames * 8 / module->attention.key.bits;
    case OIDO_RECORD_CONVOLUTION:
      return frames * 8 / module->convolution.gated.bits;
    default:
      return frames;
  }
}

// What lies after a module's `end` is read once an utterance, and stays where it is.
static void cache(oido_module *module, oido_arena *large) {
  const oido_module stored = *module;
  size_t bytes = (size_t)(stored.end - (const uint8_t *)stored.record);
  if (!oido_arena_fits(large, bytes)) return;
  oido_read_module(memcpy(oido_arena_take(large, bytes), stored.record, bytes), stored.in, module);
  if (stored.record->kind != OIDO_RECORD_ATTENTION) return;
  module->attention.turns = stored.attention.turns;
  module->attention.from_sinusoids = stored.attention.from_sinusoids;
}

void oido_encoder_cache(oido_encoder *encoder, oido_arena *large) {
  for (uint32_t level = 0, next; level != OIDO_ABSENT; level = next) {
    next = OIDO_ABSENT;
    for (uint32_t i = 0; i < encoder->stage_count; i++) {
      oido_module *module = &encoder->stages[i].module;
      uint32_t own = patience(module);
      if (own == level) cache(module, large);
      if (own > level) next = OIDO_MIN(next, own);
    }
  }
}

bool oido_report_progress(oido_encoder *encoder, uint32_t per_cent) {
  if (!encoder->progress || encoder->abandoned) return !encoder->abandoned;
  // No preload may be under way when the caller has control: it might write to flash.
  oido_port_preload(NULL, 0);
  encoder->abandoned = !encoder->progress(encoder->progress_context, per_cent);
  return !encoder->abandoned;
}

// Step 2 i gathers for stage i, if it has anything to gather, and step 2 i + 1 runs it.
static uint32_t step_after(const oido_encoder *encoder, uint32_t step) {
  step++;
  return step | (step / 2 >= encoder->stage_count || !encoder->stages[step / 2].module.middle);
}

static oido_span weights_of(const oido_encoder *encoder, uint32_t step) {
  if (step / 2 >= encoder->stage_count) return (oido_span){NULL, NULL};
  const oido_module *module = &encoder->stages[step / 2].module;
  const uint8_t *start = (const uint8_t *)module->record;
  if (step % 2 == 0 && module->middle) return (oido_span){start, module->middle};
  return (oido_span){module->middle ? module->middle : start, module->end};
}

static uint32_t hops_per_frame(const oido_encoder *encoder, oido_shape shape) {
  return encoder->stages[0].module.in.frames / shape.frames;
}

// Takes a chunk through the steps from `first` to before `end`. Step `then` is the next to come.
static void run_steps(oido_encoder *encoder, stretch chunk, uint32_t first, uint32_t end,
                      uint32_t then) {
  oido_workspace *space = &encoder->space;
  for (uint32_t step = first, next; step < end; step = next) {
    const oido_stage *stage = &encoder->stages[step / 2];
    uint32_t rate = hops_per_frame(encoder, stage->module.in);
    space->frames = OIDO_DIVIDE_UP(chunk.hops, rate);
    space->position = chunk.position / rate;
    space->utterance = OIDO_DIVIDE_UP(chunk.utterance, rate);
    next = step_after(encoder, step);
    oido_preloader_advance(&space->preloader, weights_of(encoder, next < end ? next : then));
    (step % 2 ? oido_run_module : oido_gather)(space, &stage->module, stage->state);
  }
}

// A pass takes each chunk in turn from `utterance` as far as the next gathering, and puts it back.
// So every weight is read once for each chunk, as in streaming. The chunks are of equal length.
static void run_passes(oido_encoder *encoder, const int16_t *features, uint32_t hops,
                       uint32_t stages) {
  oido_shape shape = encoder->stages[stages - 1].module.out;
  uint32_t rate = hops_per_frame(encoder, shape), frames = OIDO_DIVIDE_UP(hops, rate);
  uint32_t chunks = OIDO_DIVIDE_UP(frames, shape.frames), length = OIDO_DIVIDE_UP(frames, chunks);
  for (uint32_t first = 1, end; first < 2 * stages; first = end) {
    for (end = first; end % 2 && end < 2 * stages;) end = step_after(encoder, end);
    end = OIDO_MIN(end + 1, 2 * stages);
    for (uint32_t frame = 0; frame < frames; frame += length) {
      uint32_t count = OIDO_MIN(length, frames - frame), position = frame * rate;
      uint32_t done = first * frames + (end - first) * frame;
      if (!oido_report_progress(encoder, OIDO_ENCODED_PER_CENT * done / (2 * stages * frames)))
        return;
      float *rows = encoder->utterance + frame * shape.width;
      size_t bytes = count * shape.width * sizeof(float);
      if (first > 1) memcpy(encoder->space.x, rows, bytes);
      encoder->space.features = features + position * OIDO_BANDS;
      stretch chunk = {position, OIDO_MIN(count * rate, hops - position), hops};
      run_steps(encoder, chunk, first, end, frame + count < frames ? first : end);
      memcpy(rows, encoder->space.x, bytes);
    }
  }
}

oido_encoded oido_encode(oido_encoder *encoder, const void *features, uint32_t position,
                         uint32_t hops, uint32_t stages) {
  oido_workspace *space = &encoder->space;
  oido_preloader_advance(&space->preloader, weights_of(encoder, 1));
  if (encoder->utterance) {
    run_passes(encoder, features, hops, stages);
  } else {
    space->features = features;
    run_steps(encoder, (stretch){position, hops, 0}, 1, 2 * stages, 2 * stages);
  }
  oido_port_preload(NULL, 0);
  oido_shape out = encoder->stages[stages - 1].module.out;
  return (oido_encoded){
      encoder->utterance ? encoder->utterance : space->x, out.width,
      encoder->abandoned ? 0 : OIDO_DIVIDE_UP(hops, hops_per_frame(encoder, out))};
}
