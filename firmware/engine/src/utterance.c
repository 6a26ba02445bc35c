// The turn of a model that needs the whole utterance. Nothing is recognised until that is over, so
// only the level can say when it is. Durations here are in frames of 40 ms.
#include "ending.h"
#include "port.h"
#include "turn.h"
#include "whistle.h"

#define LONGEST_LIVE (OIDO_PRE_ROLL_FRAMES + OIDO_LONGEST_SPEECH + OIDO_LONG_WAIT)

// Speech far below a bang counts as quiet. If the network heard words this near the end of the
// wait, the speaker may have been going on, and the turn was cut short.
#define SUSPECT_END (OIDO_LONG_WAIT / 2)

// So that what follows a chime or a cough is not measured against it.
static void forget_peaks(oido_activity *activity) {
  memcpy(activity->peaks, activity->floors, sizeof activity->peaks);
}

static void hear_nothing(oido_result *result) {
  uint32_t hash = result->grammar_hash, samples = result->samples,
           encoded = result->encoded_samples;
  memset(result, 0, sizeof *result);
  result->reason = OIDO_NO_SPEECH;
  result->grammar_hash = hash;
  result->samples = samples;
  result->encoded_samples = encoded;
}

static void recognize(oido_engine *engine, uint32_t hops, bool cut_short) {
  oido_turn *turn = &engine->turn;
  turn->result.encoded_samples += hops * OIDO_HOP;
  bool by_level = turn->mode == OIDO_LIVE && turn->activity.sound.quiet_frames >= OIDO_LONG_WAIT;
  // No pause within the utterance may end it.
  oido_mode mode = turn->mode;
  turn->mode = OIDO_RECORDING;
  if (engine->contents.whistle) {
    oido_whistle_run(engine, hops, cut_short);
  } else {
    oido_normalize_hops(engine, hops);
    oido_encode_and_search(engine, hops + 1);
    cut_short |= by_level && turn->after_sound + SUSPECT_END > turn->hops / OIDO_HOPS_PER_FRAME;
    if (turn->phase != OIDO_DONE) oido_end_turn(engine, cut_short);
  }
  turn->mode = mode;
  if (engine->encoder.abandoned) hear_nothing(&turn->result);
}

void oido_end_utterance(oido_engine *engine, bool cut_short) {
  oido_turn *turn = &engine->turn;
  hear_nothing(&turn->result);
  if (turn->begun) recognize(engine, turn->hops, cut_short);
  turn->phase = OIDO_DONE;
}

// Recognises all but the steady end of the silence. If that was a cough, or the tail of the wake
// word, it goes back to waiting.
static void end_live(oido_engine *engine, uint32_t frames) {
  oido_turn *turn = &engine->turn;
  oido_sound sound = turn->activity.sound;
  uint32_t still = OIDO_MAX(OIDO_MIN(sound.steady_frames, sound.quiet_frames), OIDO_FLUSH);
  uint32_t language = turn->language;
  hear_nothing(&turn->result);
  recognize(engine, (frames - (still - OIDO_FLUSH)) * OIDO_HOPS_PER_FRAME, false);
  turn->phase = OIDO_DONE;
  bool early = turn->skipped + frames - sound.quiet_frames <= OIDO_WAKE_TAIL;
  oido_reason reason = turn->result.reason;
  if (engine->encoder.abandoned || reason == OIDO_ACCEPTED ||
      (reason != OIDO_NO_SPEECH && !early)) {
    return;
  }
  hear_nothing(&turn->result);
  oido_skip_frames(engine, frames);
  forget_peaks(&turn->activity);
  turn->phase = OIDO_WAITING;
  turn->begun = false;
  turn->position = 0;
  turn->language = language;  // one that was detected in the false start says nothing
  engine->partial[0] = 0;
  if (!engine->contents.whistle) oido_restart_search(engine, turn->graph);
}

void oido_follow_utterance(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  uint32_t frames = turn->hops / OIDO_HOPS_PER_FRAME, quiet = turn->activity.sound.quiet_frames;
  uint32_t longest = engine->contents.longest_frames;
  bool live = turn->mode == OIDO_LIVE;
  if (live) longest = OIDO_MIN(longest, LONGEST_LIVE);
  if (live && turn->activity.frames == OIDO_WAKE_TAIL) forget_peaks(&turn->activity);
  // A recording is cut at the same share of the longest utterance as a stream is.
  uint32_t soft_limit = longest * OIDO_RECORDING_SOFT_LIMIT / OIDO_RECORDING_HARD_LIMIT;
  if (!quiet && turn->activity.frames > OIDO_WAKE_TAIL) turn->phase = OIDO_SPEECH;
  if (live && quiet >= OIDO_LONG_WAIT) {
    end_live(engine, frames);
  } else if (!live && frames >= soft_limit && quiet >= OIDO_SHORT_WAIT) {
    oido_end_utterance(engine, false);
  } else if (frames >= longest) {
    oido_end_utterance(engine, true);
  }
}

void oido_consider_giving_up_utterance(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  if (turn->mode == OIDO_LIVE && !turn->begun && turn->activity.frames >= OIDO_PATIENCE) {
    oido_end_utterance(engine, false);
  }
}
