// A leaning toward the home's names, in the choice of each token.
#ifndef OIDO_WHISTLE_NAMES_H
#define OIDO_WHISTLE_NAMES_H

#include "graph.h"
#include "transcript.h"

// In nats. A name that is under way is believed more than one that only begins.
#define WHISTLE_BEGINNING_BONUS 1.0f
#define WHISTLE_CONTINUING_BONUS 2.0f

// What `piece` earns after `text`, if from the start of some word on they spell the start of a
// name. Each of the graph's words is a whole name, and its sound is its UTF-8 with A-Z in lower
// case.
float oido_whistle_name_bonus(const oido_graph *names, const oido_transcript *text,
                              const char *piece);

#endif
