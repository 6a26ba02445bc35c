#include "engine.h"

#include "whistle.h"

// NULL if the arenas are too small, or only counting. `weights` becomes the bytes worth copying.
static oido_engine *place(const oido_model *model, oido_arena *fast, oido_arena *large,
                          uint32_t *weights) {
  oido_contents contents;
  oido_read_contents(model, &contents);
  oido_engine *engine = oido_arena_take(large, sizeof *engine);
  uint32_t frames = OIDO_MAX(contents.chunk_frames, contents.longest_frames) + 1;
  uint32_t hop_bytes = OIDO_BANDS * (contents.front_end.centred ? sizeof(int16_t) : sizeof(int8_t));
  uint8_t *features =
      oido_arena_take(large, (OIDO_HISTORY_HOPS + frames * OIDO_HOPS_PER_FRAME) * hop_bytes);
  oido_sound *sounds = oido_arena_take(large, frames * sizeof *sounds);

  // The front end, the decoder and the self-test work in the encoder's buffers between chunks.
  uint32_t scratch =
      OIDO_MAX(sizeof(oido_search_scratch), OIDO_FRONT_END_SCRATCH_FLOATS * sizeof(float));
  oido_decoder decoder = {0};
  oido_encoder encoder = {0};
  if (contents.whistle) {
    *weights = oido_whistle_place(&encoder, &contents, scratch, fast, large);
  } else {
    uint32_t decoding = oido_decoder_place(&decoder, &contents, large);
    oido_encoder_place(&encoder, &contents, OIDO_MAX(scratch, decoding), fast, large);
    *weights = encoder.weight_bytes + oido_decoder_cache(&decoder, &(oido_arena){0});
  }
  if (large->used > large->size) return NULL;

  engine->contents = contents;
  engine->encoder = encoder;
  engine->decoder = decoder;
  engine->features = features + OIDO_HISTORY_HOPS * hop_bytes;
  engine->hop_bytes = hop_bytes;
  engine->sounds = sounds;
  engine->languages = model->language;
  engine->language = OIDO_ABSENT;
  return engine;
}

void oido_memory_wanted(const oido_model *model, oido_memory *memory) {
  oido_arena fast = {0}, large = {0};
  place(model, &fast, &large, &memory->cache);
  memory->fast = (uint32_t)fast.used + OIDO_ALIGNMENT;
  memory->large = (uint32_t)large.used + OIDO_ALIGNMENT;
}

oido_status oido_engine_create(oido_engine **engine, const oido_model *model, void *fast,
                               size_t fast_size, void *large, size_t large_size) {
  oido_arena fast_arena = oido_arena_over(fast, fast_size);
  oido_arena large_arena = oido_arena_over(large, large_size);
  uint32_t weights;
  *engine = place(model, &fast_arena, &large_arena, &weights);
  if (!*engine) return OIDO_NO_MEMORY;
  if ((*engine)->contents.whistle) {
    oido_whistle_cache(&(*engine)->encoder, &large_arena);
  } else {
    // The decoder's weights are read several times a second, so they come first.
    oido_decoder_cache(&(*engine)->decoder, &large_arena);
    oido_encoder_cache(&(*engine)->encoder, &large_arena);
  }
  oido_start(*engine, NULL, OIDO_RECORDING);
  return OIDO_OK;
}

void oido_set_progress(oido_engine *engine, oido_progress *progress, void *context) {
  engine->encoder.progress = progress;
  engine->encoder.progress_context = context;
}

bool oido_set_language(oido_engine *engine, const char *language) {
  if (!language) {
    engine->language = OIDO_ABSENT;
    return true;
  }
  const char *code = engine->languages;
  for (uint32_t index = 0; *code; index++) {
    uint32_t length = 0;
    bool same = true;
    for (; code[length] && code[length] != ' '; length++)
      same = same && code[length] == language[length];
    if (same && !language[length]) {
      engine->language = index;
      return true;
    }
    code += length + (code[length] == ' ');
  }
  return false;
}

uint32_t oido_get_language(const oido_engine *engine) {
  return engine->turn.language == OIDO_ABSENT ? 0 : engine->turn.language;
}
