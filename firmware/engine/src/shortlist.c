#include "shortlist.h"

#include "rows.h"

static uint32_t gap_of(float below_peak) {
  return (uint32_t)oido_round(below_peak * OIDO_GAP_NAT, 0, UINT16_MAX);
}

static void insert(oido_shortlist *shortlist, uint32_t entry) {
  uint32_t *entries = shortlist->entries, at = shortlist->count++;
  for (uint32_t above = OIDO_MIN(at, OIDO_RANKED_PIECES); above && entry < entries[above - 1];) {
    entries[at] = entries[--above];
    at = above;
  }
  entries[at] = entry;
}

void oido_make_shortlist(float *logits, uint32_t pieces, oido_shortlist *shortlist) {
  float blank = logits[0];
  uint32_t padded = pieces;
  for (logits[0] = logits[1]; padded % 16; padded++) logits[padded] = logits[1];
  float best = oido_largest(logits, padded);
  float peak = OIDO_MAX(best, blank), least = peak - OIDO_HOPELESS_NATS;
  shortlist->blank_gap = gap_of(peak - blank);
  shortlist->count = 0;
  if (best <= least) return;
  for (uint32_t piece = 1; piece < pieces; piece++) {
    if (logits[piece] > least) insert(shortlist, gap_of(peak - logits[piece]) << 16 | piece);
  }
}

void oido_favour_blank(oido_shortlist *shortlist, uint32_t nats) {
  uint32_t lift = nats * OIDO_GAP_NAT, caught_up = OIDO_MIN(lift, shortlist->blank_gap);
  shortlist->blank_gap -= caught_up;
  for (uint32_t i = 0; i < shortlist->count; i++) shortlist->entries[i] += (lift - caught_up) << 16;
}
