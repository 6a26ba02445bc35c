// Follows a streaming network's output, and says when the turn is over.
#ifndef OIDO_ENDING_H
#define OIDO_ENDING_H

#include "activity.h"
#include "graph.h"

// Forgets what has been heard. `graph` may be NULL.
void oido_restart_search(oido_engine *engine, const oido_graph *graph);

// Searches the network's next frame, which may end the turn.
void oido_hear_frame(oido_engine *engine, float *logits, oido_sound sound);

// After a chunk: closes the next one at the moment the wait would be over, if that comes before it
// is full.
void oido_plan_next_chunk(oido_engine *engine);

// Speech that has just paused may be a whole command, so these `frames` shouldn't wait for more.
bool oido_has_just_paused(const oido_engine *engine, uint32_t frames);

// After each frame of audio: ends a live turn in which no word has come.
void oido_consider_giving_up(oido_engine *engine);

void oido_end_turn(oido_engine *engine, bool cut_short);

#endif
