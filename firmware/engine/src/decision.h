// What the search has found so far, and whether it is safe to act on.
#ifndef OIDO_DECISION_H
#define OIDO_DECISION_H

#include "model.h"
#include "search.h"

typedef struct {
  const oido_token *free;     // never NULL
  const oido_token *command;  // NULL if none is complete
  oido_reason reason;
  uint32_t meaning;
  uint32_t confidence;
  bool settled;  // accepted, and going on could not change it
} oido_decision;

void oido_decide(const oido_search *search, const oido_thresholds thresholds[2],
                 oido_decision *decision);

// The hypothesis to show while the speaker is still going.
const oido_token *oido_leader(const oido_search *search);

// Fills in the kind, reason, confidence, meaning and texts.
void oido_write_result(const oido_search *search, const oido_decision *decision,
                       oido_result *result);

#endif
