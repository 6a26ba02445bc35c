#include "engine.h"

// The front end, the search and the self-test work in the encoder's buffers between chunks.
#define SHARED_SCRATCH_BYTES \
  OIDO_MAX(sizeof(oido_search_scratch), OIDO_FRONT_END_SCRATCH_FLOATS * sizeof(float))

// NULL if the arenas are too small, or only counting.
static oido_engine *place(const oido_model *model, oido_encoder *encoder, oido_arena *fast,
                          oido_arena *large) {
  oido_contents contents;
  oido_read_contents(model, &contents);
  oido_engine *engine = oido_arena_take(large, sizeof *engine);
  int8_t *features =
      oido_arena_take(large, OIDO_HISTORY_FEATURES + contents.chunk_frames * OIDO_FRAME_FEATURES);
  oido_encoder_place(encoder, &contents, SHARED_SCRATCH_BYTES, fast, large);
  if (large->used > large->size) return NULL;
  engine->contents = contents;
  engine->encoder = *encoder;
  engine->features = features;
  return engine;
}

void oido_memory_wanted(const oido_model *model, oido_memory *memory) {
  oido_arena fast = {0}, large = {0};
  oido_encoder encoder;
  place(model, &encoder, &fast, &large);
  *memory = (oido_memory){(uint32_t)fast.used + OIDO_ALIGNMENT,
                          (uint32_t)large.used + OIDO_ALIGNMENT, encoder.weight_bytes};
}

oido_status oido_engine_create(oido_engine **engine, const oido_model *model, void *fast,
                               size_t fast_size, void *large, size_t large_size) {
  oido_arena fast_arena = oido_arena_over(fast, fast_size);
  oido_arena large_arena = oido_arena_over(large, large_size);
  oido_encoder encoder;
  *engine = place(model, &encoder, &fast_arena, &large_arena);
  if (!*engine) return OIDO_NO_MEMORY;
  oido_encoder_cache(&(*engine)->encoder, &large_arena);
  oido_start(*engine, NULL, OIDO_RECORDING);
  return OIDO_OK;
}
