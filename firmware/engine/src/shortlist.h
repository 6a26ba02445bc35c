// The few pieces that are worth trying in a frame, out of a thousand.
#ifndef OIDO_SHORTLIST_H
#define OIDO_SHORTLIST_H

#include "base.h"

// No unit begins in a frame where it is this much less likely than the likeliest.
#define OIDO_HOPELESS_NATS 14

// How many pieces are put in order.
#define OIDO_RANKED_PIECES 16u

// A gap is how much less likely something is than the frame's likeliest, in these units.
#define OIDO_GAP_NAT 1024

typedef struct {
  uint32_t blank_gap;
  uint32_t count;
  // Gap and piece in 16 bits each, for every other piece that isn't hopeless. The likeliest come
  // first, as far as OIDO_RANKED_PIECES.
  uint32_t entries[];
} oido_shortlist;

static inline uint32_t oido_shortlist_bytes(uint32_t pieces) {
  return (uint32_t)(sizeof(oido_shortlist) + pieces * sizeof(uint32_t));
}

// Spoils the logits, which have room for `pieces` rounded up to a multiple of 16.
void oido_make_shortlist(float *logits, uint32_t pieces, oido_shortlist *shortlist);

// As if the blank's logit had been higher by `nats`, which is at most 40.
void oido_favour_blank(oido_shortlist *shortlist, uint32_t nats);

static inline uint32_t oido_listed_piece(const oido_shortlist *shortlist, uint32_t index) {
  return shortlist->entries[index] & UINT16_MAX;
}

static inline uint32_t oido_listed_gap(const oido_shortlist *shortlist, uint32_t index) {
  return shortlist->entries[index] >> 16;
}

// 0 for the blank, which loses a tie.
static inline uint32_t oido_likeliest(const oido_shortlist *shortlist) {
  return shortlist->count && !oido_listed_gap(shortlist, 0) ? oido_listed_piece(shortlist, 0) : 0;
}

#endif
