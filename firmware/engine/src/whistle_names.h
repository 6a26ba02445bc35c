// Finds the home's names in a text that is being written.
#ifndef OIDO_WHISTLE_NAMES_H
#define OIDO_WHISTLE_NAMES_H

#include "graph.h"
#include "transcript.h"

enum {
  WHISTLE_IN_NAME = 1,
  WHISTLE_CONTINUES_NAME = 2,  // it began before this piece
  WHISTLE_COMPLETES_NAME = 4,
};

// Those flags, if from the start of some word on, `text` and then `piece` spell the start of a
// name. Each of the graph's words is a whole name, and its sound is its UTF-8 with A-Z in lower
// case.
uint32_t oido_whistle_match_name(const oido_graph *names, const oido_transcript *text,
                                 const char *piece);

#endif
