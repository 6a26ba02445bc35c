// What turn.c, which takes the audio and streams it, shares with utterance.c, which ends the turns
// of a model that needs the whole utterance.
#ifndef OIDO_TURN_H
#define OIDO_TURN_H

#include "engine.h"

// The network marks a sound only once it has heard what follows, so a turn ends on these frames of
// quiet.
#define OIDO_FLUSH 5u

// Counted from the first that has been gathered.
static inline void *oido_hop_at(const oido_engine *engine, int32_t hop) {
  return (uint8_t *)engine->features + hop * (int32_t)engine->hop_bytes;
}

// Drops the first of the frames that have been gathered.
void oido_skip_frames(oido_engine *engine, uint32_t frames);

// For a centred front end. Leaves a hop of zeros after them.
void oido_normalize_hops(oido_engine *engine, uint32_t hops);

void oido_encode_and_search(oido_engine *engine, uint32_t hops);

// After each frame, once the utterance has begun; and then in any case.
void oido_follow_utterance(oido_engine *engine);
void oido_consider_giving_up_utterance(oido_engine *engine);

// Recognises what has been gathered, and ends the turn.
void oido_end_utterance(oido_engine *engine, bool cut_short);

#endif
