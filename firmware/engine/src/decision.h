// What the search has found so far, and whether it is safe to act on.
#ifndef OIDO_DECISION_H
#define OIDO_DECISION_H

#include "model.h"
#include "search.h"

// Costs and counts. All but the first are of the best complete command.
typedef struct {
  int32_t speech;   // how much better the open search's words fit than silence
  int32_t lead;     // how much better the command fits than silence
  int32_t deficit;  // how much worse it fits the sound than the open search's words
  int32_t burst;    // its worst stretch, beyond the open search's
  int32_t margin;   // its lead over the best rival
  int32_t units;
  int32_t wildcard_words;
  int32_t ending_flags;
} oido_evidence;

typedef struct {
  const oido_token *free;     // never NULL
  const oido_token *command;  // NULL if none is complete
  oido_evidence evidence;
  oido_reason reason;
  uint32_t meaning;
  uint32_t confidence;
  bool settled;  // accepted, and going on could not change it
} oido_decision;

void oido_decide(const oido_search *search, const oido_thresholds *thresholds,
                 oido_decision *decision);

// The hypothesis to show while the speaker is still going.
const oido_token *oido_leader(const oido_search *search);

// Fills in the kind, reason, confidence, meaning and texts.
void oido_write_result(const oido_search *search, const oido_decision *decision,
                       oido_result *result);

#endif
