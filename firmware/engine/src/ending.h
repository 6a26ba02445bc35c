// Follows a streaming network's output, and says when the turn is over.
#ifndef OIDO_ENDING_H
#define OIDO_ENDING_H

#include "activity.h"
#include "graph.h"

// Durations are in frames of 40 ms.

// After the last unit, which the network marks a little before its sound ends.
#define OIDO_SHORT_WAIT 7u
#define OIDO_LONG_WAIT 21u

#define OIDO_PATIENCE 200u  // for the first word
#define OIDO_LONGEST_SPEECH 500u

// A recording is cut at the first pause after one length, or else at the other.
#define OIDO_RECORDING_SOFT_LIMIT 400u
#define OIDO_RECORDING_HARD_LIMIT 700u

// A sound that is over this soon is the tail of the wake word or of the chime.
#define OIDO_WAKE_TAIL 10u

// Forgets what has been heard. `graph` may be NULL.
void oido_restart_search(oido_engine *engine, const oido_graph *graph);

// Searches the network's next frame, which may end the turn.
void oido_hear_frame(oido_engine *engine, oido_sound sound);

// After a chunk: closes the next one at the moment the wait would be over, if that comes before it
// is full.
void oido_plan_next_chunk(oido_engine *engine);

// Speech that has just paused may be a whole command, so these `frames` shouldn't wait for more.
bool oido_has_just_paused(const oido_engine *engine, uint32_t frames);

// Ends a live turn if these `frames`, which hold no sound and haven't been encoded, complete its
// wait.
void oido_consider_silence(oido_engine *engine, uint32_t frames);

// After each frame of audio: ends a live turn in which no word has come.
void oido_consider_giving_up(oido_engine *engine);

void oido_end_turn(oido_engine *engine, bool cut_short);

#endif
