#include "shortlist.h"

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

void oido_make_shortlist(const float *logits, uint32_t pieces, oido_shortlist *shortlist) {
  float best = logits[1];
  for (uint32_t piece = 2; piece < pieces; piece++) best = OIDO_MAX(best, logits[piece]);
  float peak = OIDO_MAX(best, logits[0]), least = peak - OIDO_HOPELESS_NATS;
  shortlist->blank_gap = gap_of(peak - logits[0]);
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
