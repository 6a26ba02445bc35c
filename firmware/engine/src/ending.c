// Durations here are in frames of 40 ms.
#include "ending.h"

#include "engine.h"

// The network can be silent through a mumbled word, so the short wait also needs the level to have
// been down for a while. Where it never drops, as in front of a television, wait this long instead.
#define HUSH 3u
#define NOISY_WAIT 14u

// A network that has heard nothing for seconds may start to invent. Steady sound is never speech.
#define STEADY 12u
#define STEADY_BLANK_NATS 10

// A phoneme model's blank is made dearer, so that no sound within speech is dropped. Before speech
// and in its pauses, that would make words of babble.
#define LULL 8u
#define LULL_BLANK_NATS 1

// A recording of fast speech is cut before its text outgrows the result: at a pause, or else at
// once.
#define SOFT_TEXT_BYTES (OIDO_TEXT_BYTES - 192)
#define HARD_TEXT_BYTES (OIDO_TEXT_BYTES - 80)

// The network was not trained on shorter chunks.
#define SHORTEST_CHUNK 2u

// A frame holds a unit when the blank is less likely than this.
#define SOUNDING OIDO_NAT

void oido_restart_search(oido_engine *engine, const oido_graph *graph) {
  oido_decoder_start(&engine->decoder, &engine->search, graph);
  engine->turn.after_sound = 0;
}

static const oido_decision *decide(oido_engine *engine) {
  oido_decide(&engine->search, engine->contents.thresholds, &engine->decision);
  return &engine->decision;
}

void oido_end_turn(oido_engine *engine, bool cut_short) {
  oido_turn *turn = &engine->turn;
  if (decide(engine)->reason != OIDO_NO_SPEECH && cut_short) {
    engine->decision.reason = OIDO_TOO_LONG;
  }
  oido_decoder_write_result(&engine->decoder, &engine->search, &engine->decision, &turn->result);
  uint32_t speech_end = (turn->skipped + turn->after_sound) * OIDO_FRAME_SAMPLES;
  if (turn->after_sound) turn->result.speech_end = OIDO_MIN(speech_end, turn->result.samples);
  turn->phase = OIDO_DONE;
}

// Whether what was heard is nothing to answer: a cough, a wake word's tail, an "uh".
static bool is_false_start(oido_engine *engine) {
  oido_reason reason = engine->decision.reason;
  return reason == OIDO_NO_SPEECH ||
         (reason != OIDO_ACCEPTED &&
          (engine->turn.skipped + engine->turn.after_sound <= OIDO_WAKE_TAIL ||
           !oido_leader(&engine->search)->history));
}

static void consider_ending_live(oido_engine *engine, uint32_t quiet, bool hushed) {
  oido_turn *turn = &engine->turn;
  if (!turn->after_sound) return;
  if (turn->position - turn->first_sound >= OIDO_LONGEST_SPEECH + OIDO_LONG_WAIT) {
    oido_end_turn(engine, true);
  } else if (quiet >= (hushed ? OIDO_SHORT_WAIT : NOISY_WAIT) && decide(engine)->settled) {
    oido_end_turn(engine, false);
  } else if (quiet >= OIDO_LONG_WAIT && is_false_start(engine)) {
    oido_restart_search(engine, engine->search.graph);
  } else if (quiet >= OIDO_LONG_WAIT) {
    oido_end_turn(engine, false);
  }
}

static uint32_t blank_nats(const oido_engine *engine, oido_sound sound, uint32_t position) {
  if (sound.steady_frames >= STEADY) return STEADY_BLANK_NATS;
  uint32_t after_sound = engine->turn.after_sound;
  bool lull = !after_sound || position - after_sound >= LULL;
  return lull && !engine->search.pieces ? LULL_BLANK_NATS : 0;
}

void oido_hear_frame(oido_engine *engine, oido_sound sound) {
  oido_turn *turn = &engine->turn;
  uint32_t position = turn->position;
  turn->position += engine->contents.frame_step;
  oido_decoder_hear(&engine->decoder, &engine->search, blank_nats(engine, sound, position));
  bool lingers = position && turn->after_sound == position && !sound.quiet_frames &&
                 oido_decoder_lingers(&engine->decoder);
  if (engine->search.costs[0] > SOUNDING || lingers) {
    if (!turn->after_sound) turn->first_sound = position;
    turn->after_sound = turn->position;
  }
  uint32_t quiet = turn->position - turn->after_sound;
  if (turn->mode == OIDO_LIVE) {
    consider_ending_live(engine, quiet, sound.quiet_frames >= HUSH);
  } else if (turn->position >= OIDO_RECORDING_HARD_LIMIT) {
    oido_end_turn(engine, true);
  }
}

static void consider_cutting(oido_engine *engine, uint32_t quiet) {
  size_t bytes = oido_text_bytes(oido_get_partial(engine));
  if (quiet >= OIDO_SHORT_WAIT &&
      (engine->turn.position >= OIDO_RECORDING_SOFT_LIMIT || bytes >= SOFT_TEXT_BYTES)) {
    oido_end_turn(engine, false);
  } else if (bytes >= HARD_TEXT_BYTES) {
    oido_end_turn(engine, true);
  }
}

void oido_plan_next_chunk(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  const oido_decision *decision = decide(engine);
  uint32_t quiet = turn->position - turn->after_sound;
  if (decision->reason != OIDO_NO_SPEECH) turn->phase = OIDO_SPEECH;
  turn->chunk_limit = engine->contents.chunk_frames;
  if (turn->mode == OIDO_LIVE && turn->after_sound) {
    uint32_t wait = quiet < OIDO_SHORT_WAIT ? OIDO_SHORT_WAIT : NOISY_WAIT;
    wait = (decision->settled ? wait : OIDO_LONG_WAIT) - quiet;
    turn->chunk_limit = OIDO_MIN(turn->chunk_limit, OIDO_MAX(wait, SHORTEST_CHUNK));
  } else if (turn->mode == OIDO_RECORDING) {
    consider_cutting(engine, quiet);
  }
}

bool oido_has_just_paused(const oido_engine *engine, uint32_t frames) {
  const oido_turn *turn = &engine->turn;
  uint32_t quiet = turn->activity.sound.quiet_frames;
  return turn->mode == OIDO_LIVE && quiet == OIDO_SHORT_WAIT - 1 && frames > quiet;
}

void oido_consider_silence(oido_engine *engine, uint32_t frames) {
  const oido_turn *turn = &engine->turn;
  if (turn->mode != OIDO_LIVE || !turn->after_sound ||
      turn->position + frames - turn->after_sound < OIDO_LONG_WAIT) {
    return;
  }
  decide(engine);
  if (!is_false_start(engine)) oido_end_turn(engine, false);
}

void oido_consider_giving_up(oido_engine *engine) {
  const oido_turn *turn = &engine->turn;
  if (turn->mode == OIDO_LIVE && turn->phase != OIDO_DONE && !turn->after_sound &&
      turn->skipped + turn->position >= OIDO_PATIENCE) {
    oido_end_turn(engine, false);
  }
}
