// One turn, from samples to a result. Every choice is made on the 40 ms grid of the audio itself,
// so the way it is fed makes no difference.
#include "turn.h"

#include "ending.h"
#include "port.h"

// The first window of a centred front end reaches this much further than one hop.
#define CENTRED_LEAD (OIDO_WINDOW / 2 - OIDO_HOP)

void oido_start(oido_engine *engine, const oido_grammar *grammar, oido_mode mode) {
  oido_turn *turn = &engine->turn;
  memset(turn, 0, sizeof *turn);
  turn->mode = mode;
  turn->language = engine->language;
  turn->chunk_limit = engine->contents.chunk_frames;
  turn->missing = OIDO_HOP + (engine->contents.front_end.centred ? CENTRED_LEAD : 0);
  if (grammar) {
    oido_read_graph(grammar, &engine->graph);
    turn->graph = &engine->graph;
    turn->result.grammar_hash = grammar->hash;
  }
  engine->encoder.abandoned = false;
  engine->partial[0] = 0;
  memset(oido_hop_at(engine, -(int32_t)OIDO_HISTORY_HOPS), 0,
         OIDO_HISTORY_HOPS * engine->hop_bytes);
  if (!engine->contents.whistle) oido_restart_search(engine, turn->graph);
}

void oido_normalize_hops(oido_engine *engine, uint32_t hops) {
  const oido_statistics *statistics = engine->contents.front_end.statistics;
  if (statistics) {
    oido_normalize_levels(statistics, oido_level_gain(&engine->turn.loudness), engine->features,
                          hops);
  } else {
    oido_normalize_utterance(engine->features, hops);
  }
  memset(oido_hop_at(engine, (int32_t)hops), 0, engine->hop_bytes);
}

void oido_encode_and_search(oido_engine *engine, uint32_t hops) {
  oido_turn *turn = &engine->turn;
  oido_encoder *encoder = &engine->encoder;
  uint32_t began = oido_port_cycles();
  oido_encoded out = turn->encoded = oido_encode(
      encoder, engine->features, turn->position * OIDO_HOPS_PER_FRAME, hops, encoder->stage_count);
  uint32_t encoded = oido_port_cycles();
  if (!turn->skipped && !turn->position && oido_began_loud(&turn->activity)) {
    oido_search_allow_clipping(&engine->search);
  }
  uint32_t used = engine->contents.subwords.pieces.count ? out.width : engine->contents.units;
  oido_decoder_take(&engine->decoder, out.x, out.width, out.frames, encoder->space.work);
  for (uint32_t frame = 0; frame < out.frames && turn->phase != OIDO_DONE; frame++) {
    uint32_t per_cent = OIDO_ENCODED_PER_CENT + (100 - OIDO_ENCODED_PER_CENT) * frame / out.frames;
    if (encoder->utterance && !oido_report_progress(encoder, per_cent)) break;
    uint32_t digest = turn->digest;
    for (const float *x = out.x + frame * out.width, *end = x + used; x < end; x++) {
      digest = oido_mix(digest, (uint32_t)oido_bits(*x));
    }
    turn->digest = digest;
    oido_hear_frame(engine, engine->sounds[frame * engine->contents.frame_step]);
  }
  turn->network_cycles += encoded - began;
  turn->search_cycles += oido_port_cycles() - encoded;
}

void oido_skip_frames(oido_engine *engine, uint32_t frames) {
  oido_turn *turn = &engine->turn;
  int32_t skipped = (int32_t)(frames * OIDO_HOPS_PER_FRAME);
  turn->hops -= (uint32_t)skipped;
  turn->skipped += frames;
  for (int32_t hop = 0; hop < (int32_t)turn->hops; hop++) {
    memcpy(oido_hop_at(engine, hop), oido_hop_at(engine, hop + skipped), engine->hop_bytes);
  }
  // The sounds from before a false start must not be taken for those before the next word.
  if (engine->contents.longest_frames) {
    memset(engine->sounds, 0, OIDO_PRE_ROLL_FRAMES * sizeof *engine->sounds);
  }
}

// The last chunk of a centred front end has a hop of zeros after its own.
static void run_chunk(oido_engine *engine, bool last) {
  oido_turn *turn = &engine->turn;
  bool centred = engine->contents.front_end.centred;
  if (centred) oido_normalize_hops(engine, turn->hops);
  oido_encode_and_search(engine, turn->hops + (centred && last));
  uint32_t began = oido_port_cycles();
  if (!last) {
    memcpy(oido_hop_at(engine, -(int32_t)OIDO_HISTORY_HOPS),
           oido_hop_at(engine, (int32_t)(turn->hops - OIDO_HISTORY_HOPS)),
           OIDO_HISTORY_HOPS * engine->hop_bytes);
  }
  turn->result.encoded_samples += turn->hops * OIDO_HOP;
  turn->hops = 0;
  if (turn->phase != OIDO_DONE) oido_plan_next_chunk(engine);
  turn->search_cycles += oido_port_cycles() - began;
}

// The published models were trained on chunks of one length, and a short chunk reads all of their
// weights too. So unless a command could end the turn early, theirs close early only in a silence
// that may be the turn's last.
static bool chunk_is_due(oido_engine *engine, uint32_t frames) {
  oido_turn *turn = &engine->turn;
  const oido_contents *contents = &engine->contents;
  uint32_t quiet = turn->activity.sound.quiet_frames;
  if (!contents->front_end.centred || turn->graph) {
    if (oido_has_just_paused(engine, frames)) turn->chunk_limit = frames;
  } else if (quiet < frames) {
    bool over = turn->mode == OIDO_LIVE && quiet >= OIDO_LONG_WAIT;
    turn->chunk_limit = over ? frames : contents->chunk_frames;
  }
  return frames >= turn->chunk_limit && frames % contents->frame_step == 0;
}

// Whether the hops that are waiting can hold no word, nor the end of one. At the end of a turn they
// aren't worth another pass over a published model's weights.
static bool is_still(const oido_engine *engine) {
  const oido_turn *turn = &engine->turn;
  oido_sound sound = turn->activity.sound;
  uint32_t still = OIDO_MIN(sound.steady_frames, sound.quiet_frames);
  return engine->contents.front_end.centred &&
         still >= turn->hops / OIDO_HOPS_PER_FRAME + OIDO_FLUSH;
}

static void take_frame(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  uint32_t frames = turn->hops / OIDO_HOPS_PER_FRAME;
  const void *features = oido_hop_at(engine, (int32_t)(turn->hops - OIDO_HOPS_PER_FRAME));
  if (engine->contents.front_end.centred) {
    oido_levels_to_codes(features, (int8_t *)engine->encoder.space.work);
    features = engine->encoder.space.work;
    oido_track_loudness(&turn->loudness);
  }
  oido_track_activity(&turn->activity, features);
  // The next frame's too, in case the audio ends within it.
  engine->sounds[frames - 1] = engine->sounds[frames] = turn->activity.sound;
  // A whole utterance costs seconds, so a microphone's must begin with more than a stir.
  bool whole = engine->contents.longest_frames;
  turn->begun |= whole && turn->mode == OIDO_LIVE ? !turn->activity.sound.quiet_frames
                                                  : turn->activity.stirred;
  if (!turn->begun) {
    if (frames > OIDO_PRE_ROLL_FRAMES) oido_skip_frames(engine, 1);
  } else if (whole) {
    oido_follow_utterance(engine);
  } else {
    if (is_still(engine)) oido_consider_silence(engine, frames);
    if (turn->phase != OIDO_DONE && chunk_is_due(engine, frames)) run_chunk(engine, false);
  }
  if (whole) {
    oido_consider_giving_up_utterance(engine);
  } else {
    oido_consider_giving_up(engine);
  }
}

// Any samples that are missing are taken as zeros.
static void take_hop(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  const oido_front_end_tables *tables = &engine->contents.front_end;
  uint32_t began = oido_port_cycles();
  if (turn->missing)
    memset(turn->samples + OIDO_WINDOW - turn->missing, 0, turn->missing * sizeof(float));
  void *features = oido_hop_at(engine, (int32_t)turn->hops++);
  if (tables->centred) {
    oido_log_levels(tables, turn->samples, features, engine->encoder.space.work);
  } else {
    oido_log_mel(tables, turn->samples, features, engine->encoder.space.work);
  }
  for (uint32_t at = OIDO_HOP; at < OIDO_WINDOW; at += OIDO_HOP) {
    memcpy(turn->samples + at - OIDO_HOP, turn->samples + at,
           OIDO_MIN(OIDO_HOP, OIDO_WINDOW - at) * sizeof(float));
  }
  turn->missing = OIDO_HOP;
  turn->front_end_cycles += oido_port_cycles() - began;
  if (turn->hops % OIDO_HOPS_PER_FRAME == 0) take_frame(engine);
}

static void take_samples(oido_engine *engine, const int16_t *samples, uint32_t count) {
  oido_turn *turn = &engine->turn;
  float *out = turn->samples + OIDO_WINDOW - turn->missing;
  if (engine->contents.front_end.centred) {
    oido_emphasize(samples, count, engine->contents.front_end.preemphasis, &turn->previous, out);
    if (engine->contents.front_end.statistics) oido_add_samples(&turn->loudness, samples, count);
  } else {
    oido_samples_to_floats(samples, count, out);
  }
  turn->result.samples += count;
  turn->missing -= count;
}

size_t oido_feed(oido_engine *engine, const int16_t *samples, size_t count) {
  oido_turn *turn = &engine->turn;
  size_t taken = 0;
  while (taken < count && turn->phase != OIDO_DONE) {
    uint32_t piece = (uint32_t)OIDO_MIN(count - taken, turn->missing);
    take_samples(engine, samples + taken, piece);
    taken += piece;
    if (!turn->missing) take_hop(engine);
  }
  return taken;
}

void oido_finish(oido_engine *engine) {
  oido_turn *turn = &engine->turn;
  bool centred = engine->contents.front_end.centred;
  if (!centred) {
    uint32_t last_frame = turn->activity.frames + 1 + OIDO_FLUSH;
    while (turn->phase != OIDO_DONE && turn->activity.frames < last_frame) take_hop(engine);
  } else if (turn->phase != OIDO_DONE && turn->missing <= CENTRED_LEAD) {
    take_hop(engine);
  }
  if (turn->phase == OIDO_DONE) return;
  if (engine->contents.longest_frames) {
    oido_end_utterance(engine, false);
    return;
  }
  if (turn->begun && (turn->hops || centred) && !is_still(engine)) run_chunk(engine, true);
  if (turn->phase != OIDO_DONE) oido_end_turn(engine, false);
}

oido_phase oido_get_phase(const oido_engine *engine) { return engine->turn.phase; }

const char *oido_get_partial(oido_engine *engine) {
  if (engine->turn.phase != OIDO_WAITING && !engine->contents.longest_frames) {
    oido_decoder_write_partial(&engine->decoder, &engine->search, engine->partial);
  }
  return engine->partial;
}

const oido_result *oido_get_result(const oido_engine *engine) { return &engine->turn.result; }
