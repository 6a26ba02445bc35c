// One turn, from samples to a result. Every choice is made on the 40 ms grid of the audio itself,
// so the way it is fed makes no difference.
#include "ending.h"
#include "engine.h"
#include "port.h"

// The network marks a sound only once it has heard what follows, so a turn ends on these frames of
// quiet.
#define FLUSH 5u

void oido_start(oido_engine *engine, const oido_grammar *grammar, oido_mode mode) {
  oido_turn *turn = &engine->turn;
  memset(turn, 0, sizeof *turn);
  turn->mode = mode;
  turn->chunk_limit = engine->contents.chunk_frames;
  if (grammar) {
    oido_read_graph(grammar, &engine->graph);
    turn->result.grammar_hash = grammar->hash;
  }
  memset(engine->features, 0, OIDO_HISTORY_FEATURES);
  oido_restart_search(engine, grammar ? &engine->graph : NULL);
}

static void run_chunk(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  oido_encoder *encoder = &engine->encoder;
  uint32_t frames = turn->hops / OIDO_HOPS_PER_FRAME, began = oido_port_cycles();
  oido_shape shape =
      oido_encode(encoder, engine->features, turn->position, frames, encoder->stage_count);
  memcpy(engine->features, engine->features + turn->hops * OIDO_BANDS, OIDO_HISTORY_FEATURES);
  turn->hops = 0;
  turn->result.encoded_samples += frames * OIDO_FRAME_SAMPLES;
  uint32_t encoded = oido_port_cycles();
  if (!turn->skipped && !turn->position && oido_began_loud(&turn->activity)) {
    oido_search_allow_clipping(&engine->search);
  }
  for (uint32_t frame = 0; frame < frames && turn->phase != OIDO_DONE; frame++) {
    float *logits = encoder->space.x + frame * shape.width;
    for (uint32_t unit = 0; unit < engine->contents.units; unit++) {
      turn->digest = oido_mix(turn->digest, (uint32_t)oido_bits(logits[unit]));
    }
    oido_hear_frame(engine, logits, turn->sounds[frame]);
  }
  if (turn->phase != OIDO_DONE) oido_plan_next_chunk(engine);
  turn->network_cycles += encoded - began;
  turn->search_cycles += oido_port_cycles() - encoded;
}

static void take_frame(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  int8_t *chunk = engine->features + OIDO_HISTORY_FEATURES;
  uint32_t frames = turn->hops / OIDO_HOPS_PER_FRAME;
  oido_track_activity(&turn->activity, chunk + (frames - 1) * OIDO_FRAME_FEATURES);
  turn->sounds[frames - 1] = turn->activity.sound;
  if (turn->activity.stirred) {
    if (frames >= turn->chunk_limit || oido_has_just_paused(engine, frames)) run_chunk(engine);
  } else if (frames > OIDO_PRE_ROLL_FRAMES) {
    for (uint32_t frame = 1; frame < frames; frame++, chunk += OIDO_FRAME_FEATURES) {
      memcpy(chunk, chunk + OIDO_FRAME_FEATURES, OIDO_FRAME_FEATURES);
    }
    turn->hops -= OIDO_HOPS_PER_FRAME;
    turn->skipped++;
  }
  oido_consider_giving_up(engine);
}

static void take_hop(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  uint32_t began = oido_port_cycles();
  int8_t *codes = engine->features + OIDO_HISTORY_FEATURES + turn->hops++ * OIDO_BANDS;
  oido_log_mel(&engine->contents.front_end, turn->samples, codes, engine->encoder.space.work);
  for (uint32_t at = OIDO_HOP; at < OIDO_WINDOW; at += OIDO_HOP) {
    memcpy(turn->samples + at - OIDO_HOP, turn->samples + at,
           OIDO_MIN(OIDO_HOP, OIDO_WINDOW - at) * sizeof(int16_t));
  }
  memset(turn->samples + OIDO_WINDOW - OIDO_HOP, 0, OIDO_HOP * sizeof(int16_t));
  turn->hop_samples = 0;
  turn->front_end_cycles += oido_port_cycles() - began;
  if (turn->hops % OIDO_HOPS_PER_FRAME == 0) take_frame(engine);
}

size_t oido_feed(oido_engine *engine, const int16_t *samples, size_t count) {
  oido_turn *turn = &engine->turn;
  size_t taken = 0;
  while (taken < count && turn->phase != OIDO_DONE) {
    uint32_t piece = (uint32_t)OIDO_MIN(count - taken, OIDO_HOP - turn->hop_samples);
    memcpy(turn->samples + OIDO_WINDOW - OIDO_HOP + turn->hop_samples, samples + taken,
           piece * sizeof *samples);
    taken += piece;
    turn->result.samples += piece;
    turn->hop_samples += piece;
    if (turn->hop_samples == OIDO_HOP) take_hop(engine);
  }
  return taken;
}

void oido_finish(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  uint32_t last_frame = turn->activity.frames + 1 + FLUSH;
  while (turn->phase != OIDO_DONE && turn->activity.frames < last_frame) take_hop(engine);
  if (turn->phase != OIDO_DONE && turn->activity.stirred && turn->hops) run_chunk(engine);
  if (turn->phase != OIDO_DONE) oido_end_turn(engine, false);
}

oido_phase oido_get_phase(const oido_engine *engine) { return engine->turn.phase; }

const char *oido_get_partial(oido_engine *engine) {
  uint32_t entry = engine->turn.phase == OIDO_WAITING ? 0 : oido_leader(&engine->search)->history;
  oido_history_write(&engine->search.history, entry, engine->partial, OIDO_TEXT_BYTES);
  return engine->partial;
}

const oido_result *oido_get_result(const oido_engine *engine) { return &engine->turn.result; }
