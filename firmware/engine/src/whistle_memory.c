// Every token reads all of the decoder's weights, and PSRAM is nearly three times as fast as flash.
// There is no room there for copies of them beside the encoder's longest utterance, but the two are
// never needed together. So they share one area: the copies lie at its far end, and those that a
// long utterance has overwritten are made again before its text is written.
#include "whistle_state.h"

_Static_assert(OIDO_LONGEST_FRAMES *OIDO_HOPS_PER_FRAME <
                   WHISTLE_MAX_POSITIONS * WHISTLE_HOPS_PER_FRAME,
               "attention must reach over the longest utterance");

// Copies leave room for an utterance of this many frames, 6 s, if there is that much.
#define USUAL_FRAMES 75u

#define CURVE_BYTES \
  ((OIDO_CURVE_SINE + 1 - OIDO_CURVE_SILU) * OIDO_CURVE_PIECES * sizeof(oido_piece))

oido_status oido_whistle_check(const oido_contents *contents) {
  whistle_model model;
  bool valid = contents->units == 1 && oido_whistle_read_model(contents, &model);
  return valid ? OIDO_OK : OIDO_INVALID;
}

static size_t area_bytes(whistle_network *network, uint32_t count) {
  oido_arena encoding = {0}, decoding = {0};
  oido_whistle_place_encoder(network, count, &encoding);
  oido_whistle_place_decoder(network, count, &decoding);
  return OIDO_MAX(encoding.used, decoding.used) + WHISTLE_OVERREAD_BYTES;
}

uint32_t oido_whistle_place(oido_encoder *encoder, const oido_contents *contents,
                            uint32_t least_work, oido_arena *fast, oido_arena *large) {
  whistle_network network = {0};
  oido_whistle_read_model(contents, &network.model);
  const whistle_sizes *sizes = network.model.sizes;
  size_t logit_bytes = OIDO_ROUND_UP(sizes->tokens, OIDO_BLOCK_ROWS) * sizeof(float);
  size_t work_bytes = OIDO_MAX(WHISTLE_WORK_BYTES, logit_bytes + WHISTLE_OVERREAD_BYTES);
  whistle_state *state = encoder->whistle = oido_arena_take(large, sizeof *state);
  network.scratch = oido_arena_take_fast(fast, large, sizeof *network.scratch);
  network.work = oido_arena_take_fast(fast, large, OIDO_MAX(work_bytes, least_work));
  encoder->space.work = network.work;
  // The weights that stream through the cache would push the curves out of it, all the time.
  oido_piece *curves = oido_arena_take_fast(fast, large, CURVE_BYTES);
  network.curves = curves;

  size_t wanted = area_bytes(&network, USUAL_FRAMES);
  for (uint32_t i = 0; i <= sizes->layers; i++) wanted += network.model.decoder[i]->size;
  size_t needed =
      area_bytes(&network, whistle_frames(contents->longest_frames * OIDO_HOPS_PER_FRAME));
  uint8_t *area = oido_arena_take(large, needed);
  if (area) {
    memset(state, 0, sizeof *state);
    memcpy(curves, contents->curves + OIDO_CURVE_SILU * OIDO_CURVE_PIECES, CURVE_BYTES);
    state->network = network;
    state->area = (oido_arena){area, needed, 0};
    whistle_multiplier *multiplier = &network.scratch->multiplier;
    multiplier->requested = NULL;
    oido_fill_codebook(&multiplier->two_bits, 2, network.model.levels, network.model.steps[0]);
    oido_fill_codebook(&multiplier->four_bits, 4, network.model.levels + 16,
                       network.model.steps[1]);
  }
  return (uint32_t)(wanted - OIDO_MIN(wanted, needed));
}

// Has the network read from every copy that lies beyond the first `used` bytes of the area.
static void use_copies(whistle_state *state, size_t used) {
  whistle_network *network = &state->network;
  for (uint32_t i = 0; i <= network->model.sizes->layers; i++) {
    whistle_copy *copy = &state->copies[i];
    const oido_record *record = network->model.decoder[i];
    bool has_room = copy->offset != OIDO_ABSENT && copy->offset >= used;
    if (has_room && !copy->intact) memcpy(state->area.base + copy->offset, record, record->size);
    copy->intact = has_room;
    network->decoder[i] = has_room ? (const void *)(state->area.base + copy->offset) : record;
  }
}

void oido_whistle_cache(oido_encoder *encoder, oido_arena *large) {
  whistle_state *state = encoder->whistle;
  const whistle_model *model = &state->network.model;
  size_t rest = (large->size - large->used) / OIDO_ALIGNMENT * OIDO_ALIGNMENT;
  oido_arena_take(large, rest);
  size_t left = state->area.size += rest;
  for (uint32_t i = model->sizes->layers + 1; i--;) {
    bool fits = model->decoder[i]->size <= left;
    if (fits) left -= model->decoder[i]->size;
    state->copies[i].offset = fits ? (uint32_t)left : OIDO_ABSENT;
  }
  use_copies(state, 0);
}

void oido_whistle_begin_encoding(whistle_state *state, uint32_t count) {
  oido_arena area = state->area;
  oido_whistle_place_encoder(&state->network, count, &area);
  for (uint32_t i = 0; i <= state->network.model.sizes->layers; i++) {
    state->copies[i].intact &= state->copies[i].offset >= area.used;
  }
}

void oido_whistle_begin_decoding(whistle_state *state) {
  oido_arena area = state->area;
  oido_whistle_place_decoder(&state->network, state->network.count, &area);
  use_copies(state, area.used);
}
