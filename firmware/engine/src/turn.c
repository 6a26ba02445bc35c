// One turn, from samples to a result. Every choice is made on the 40 ms grid of the audio itself,
// so the way it is fed makes no difference. Durations here are in those frames.
#include "engine.h"
#include "port.h"

// After the last unit, which the network marks a little before its sound ends.
#define SHORT_WAIT 7u
#define LONG_WAIT 21u

// The network can be silent through a mumbled word, so the short wait also needs the level to have
// been down for a while. Where it never drops, as in front of a television, wait this long instead.
#define HUSH 3u
#define NOISY_WAIT 14u

// A network that has heard nothing for seconds may start to invent. Steady sound is never speech.
#define STEADY 12u
#define STEADY_BLANK_NATS 10

#define PATIENCE 200u  // for the first word
#define LONGEST_SPEECH 500u

// A recording is cut at the first pause after one length, or else at the other.
#define RECORDING_SOFT_LIMIT 400u
#define RECORDING_HARD_LIMIT 700u

// A sound that is over this soon is the tail of the wake word or of the chime.
#define WAKE_TAIL 10u

// The network was not trained on shorter chunks.
#define SHORTEST_CHUNK 2u

// The network marks a sound only once it has heard what follows, so a turn ends on this much quiet.
#define FLUSH 5u

// A frame holds a unit when the blank is less likely than this.
#define SOUNDING OIDO_NAT

static void restart_search(oido_engine *engine, const oido_graph *graph) {
  oido_search_start(&engine->search, &engine->contents.vocabulary, graph);
  engine->turn.after_sound = 0;
}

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
  restart_search(engine, grammar ? &engine->graph : NULL);
}

static const oido_decision *decide(oido_engine *engine) {
  oido_decide(&engine->search, engine->contents.thresholds, &engine->decision);
  return &engine->decision;
}

static void end_turn(oido_engine *engine, bool cut_short) {
  oido_turn *turn = &engine->turn;
  if (decide(engine)->reason != OIDO_NO_SPEECH && cut_short) {
    engine->decision.reason = OIDO_TOO_LONG;
  }
  oido_write_result(&engine->search, &engine->decision, &turn->result);
  uint32_t speech_end = (turn->skipped + turn->after_sound) * OIDO_FRAME_SAMPLES;
  if (turn->after_sound) turn->result.speech_end = OIDO_MIN(speech_end, turn->result.samples);
  turn->phase = OIDO_DONE;
}

// Whether what was heard is nothing to answer: a cough, a wake word's tail, an "uh".
static bool is_false_start(oido_engine *engine) {
  oido_reason reason = engine->decision.reason;
  return reason == OIDO_NO_SPEECH ||
         (reason != OIDO_ACCEPTED &&
          (engine->turn.skipped + engine->turn.after_sound <= WAKE_TAIL ||
           !oido_leader(&engine->search)->history));
}

static void consider_ending_live(oido_engine *engine, uint32_t quiet, bool hushed) {
  oido_turn *turn = &engine->turn;
  if (!turn->after_sound) return;
  if (turn->position - turn->first_sound >= LONGEST_SPEECH + LONG_WAIT) {
    end_turn(engine, true);
  } else if (quiet >= (hushed ? SHORT_WAIT : NOISY_WAIT) && decide(engine)->settled) {
    end_turn(engine, false);
  } else if (quiet >= LONG_WAIT && is_false_start(engine)) {
    restart_search(engine, engine->search.graph);
  } else if (quiet >= LONG_WAIT) {
    end_turn(engine, false);
  }
}

static void search_frame(oido_engine *engine, float *logits, oido_stillness stillness) {
  oido_turn *turn = &engine->turn;
  uint32_t units = engine->contents.units;
  for (uint32_t unit = 0; unit < units; unit++) {
    turn->digest = oido_mix(turn->digest, (uint32_t)oido_bits(logits[unit]));
  }
  if (stillness.steady) logits[0] += STEADY_BLANK_NATS;
  oido_search_frame(&engine->search, logits, units, (void *)engine->encoder.space.work);
  if (engine->search.costs[0] > SOUNDING) {
    if (!turn->after_sound) turn->first_sound = turn->position;
    turn->after_sound = turn->position + 1;
  }
  uint32_t quiet = ++turn->position - turn->after_sound;
  if (turn->mode == OIDO_LIVE) {
    consider_ending_live(engine, quiet, stillness.hushed);
  } else if (turn->position >= RECORDING_HARD_LIMIT) {
    end_turn(engine, true);
  }
}

// Closes the next chunk at the moment the wait would be over, if that comes before it is full.
static void plan_next_chunk(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  const oido_decision *decision = decide(engine);
  uint32_t quiet = turn->position - turn->after_sound;
  if (decision->reason != OIDO_NO_SPEECH) turn->phase = OIDO_SPEECH;
  turn->chunk_limit = engine->contents.chunk_frames;
  if (turn->mode == OIDO_LIVE && turn->after_sound) {
    uint32_t wait = quiet < SHORT_WAIT ? SHORT_WAIT : NOISY_WAIT;
    wait = (decision->settled ? wait : LONG_WAIT) - quiet;
    turn->chunk_limit = OIDO_MIN(turn->chunk_limit, OIDO_MAX(wait, SHORTEST_CHUNK));
  } else if (turn->mode == OIDO_RECORDING && turn->position >= RECORDING_SOFT_LIMIT &&
             quiet >= SHORT_WAIT) {
    end_turn(engine, false);
  }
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
    search_frame(engine, encoder->space.x + frame * shape.width, turn->stillness[frame]);
  }
  if (turn->phase != OIDO_DONE) plan_next_chunk(engine);
  turn->network_cycles += encoded - began;
  turn->search_cycles += oido_port_cycles() - encoded;
}

static void take_frame(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  int8_t *chunk = engine->features + OIDO_HISTORY_FEATURES;
  uint32_t frames = turn->hops / OIDO_HOPS_PER_FRAME;
  oido_track_activity(&turn->activity, chunk + (frames - 1) * OIDO_FRAME_FEATURES);
  turn->stillness[frames - 1] =
      (oido_stillness){turn->activity.quiet_frames >= HUSH, turn->activity.steady_frames >= STEADY};
  // Speech that has just paused may be a whole command: don't make it wait for a full chunk.
  bool paused = turn->mode == OIDO_LIVE && turn->activity.quiet_frames == SHORT_WAIT - 1 &&
                frames > turn->activity.quiet_frames;
  if (turn->activity.stirred) {
    if (frames >= turn->chunk_limit || paused) run_chunk(engine);
  } else if (frames > OIDO_PRE_ROLL_FRAMES) {
    for (uint32_t frame = 1; frame < frames; frame++, chunk += OIDO_FRAME_FEATURES) {
      memcpy(chunk, chunk + OIDO_FRAME_FEATURES, OIDO_FRAME_FEATURES);
    }
    turn->hops -= OIDO_HOPS_PER_FRAME;
    turn->skipped++;
  }
  if (turn->mode == OIDO_LIVE && turn->phase != OIDO_DONE && !turn->after_sound &&
      turn->skipped + turn->position >= PATIENCE) {
    end_turn(engine, false);
  }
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
  if (turn->phase != OIDO_DONE) end_turn(engine, false);
}

oido_phase oido_get_phase(const oido_engine *engine) { return engine->turn.phase; }

const char *oido_get_partial(oido_engine *engine) {
  uint32_t entry = engine->turn.phase == OIDO_WAITING ? 0 : oido_leader(&engine->search)->history;
  oido_history_write(&engine->search.history, entry, engine->partial, OIDO_TEXT_BYTES);
  return engine->partial;
}

const oido_result *oido_get_result(const oido_engine *engine) { return &engine->turn.result; }
