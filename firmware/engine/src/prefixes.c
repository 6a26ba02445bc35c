// Running the language model means fetching a megabyte, so it reads a prefix's last piece only when
// an extension of that prefix could get into the beam, and then reads all that are waiting.
#include "prefixes.h"

#include "maths.h"

#define NEVER (-1e30f)

// A frame whose blank has a probability above 0.999 extends nothing.
#define LEAST_ODDS (0.001f / 0.999f)

// A prefix of the beam, or that prefix and one more piece.
typedef struct {
  oido_prefix_score score;
  uint32_t piece;  // or 0
  float prior;
  float rank;
} candidate;

typedef struct {
  const oido_subwords *subwords;
  const oido_shortlist *shortlist;
  uint32_t pieces;                  // how many of the shortlist are tried
  float totals[OIDO_MAX_BEAMS];     // of each prefix, before this frame
  uint16_t merged[OIDO_MAX_BEAMS];  // a bit for each piece that leads to a prefix already held
  candidate best[OIDO_MAX_BEAMS];
  uint32_t count;
} frame;

void oido_prefixes_place(oido_prefixes *prefixes, const oido_subwords *subwords,
                         oido_arena *large) {
  const oido_cell *cell = &subwords->cell;
  prefixes->pool = oido_arena_take(large, 2 * subwords->beams * sizeof(oido_spelled));
  for (uint32_t i = 0; i < 2 * subwords->beams; i++) {
    oido_context context = {.state = oido_arena_take(large, cell->output.columns * sizeof(float))};
    context.logits = oido_arena_take(large, cell->output.rows * sizeof(float));
    if (prefixes->pool) prefixes->pool[i].context = context;
  }
}

void oido_prefixes_start(oido_prefixes *prefixes, const oido_subwords *subwords) {
  oido_spelled *empty = prefixes->pool;
  *empty = (oido_spelled){.context = {empty->context.state, empty->context.logits}, .hash = 1};
  memset(empty->context.state, 0, subwords->cell.output.columns * sizeof(float));
  prefixes->beam[0] = (oido_prefix_score){empty, 0, NEVER};
  prefixes->count = 1;
}

static float log_add(float a, float b) {
  float high = OIDO_MAX(a, b), gap = OIDO_MIN(a, b) - high;
  return gap > -16 ? high + oido_log(1 + oido_exp(gap)) : high;
}

static float from_gap(uint32_t gap) { return (float)gap * (-1.0f / OIDO_GAP_NAT); }

static bool is_blank(const oido_shortlist *shortlist) {
  if (shortlist->blank_gap) return false;
  float odds = 0;
  for (uint32_t i = 0; i < shortlist->count && odds < LEAST_ODDS; i++) {
    odds += oido_exp(from_gap(oido_listed_gap(shortlist, i)));
  }
  return odds < LEAST_ODDS;
}

// Of the alignments in which a listed piece begins in this frame. A repeat needs a blank before it.
static float begun(const oido_prefixes *prefixes, const frame *now, uint32_t from, uint32_t index) {
  const oido_prefix_score *prefix = &prefixes->beam[from];
  bool repeat = oido_listed_piece(now->shortlist, index) == prefix->spelled->context.last;
  return (repeat ? prefix->blank : now->totals[from]) +
         from_gap(oido_listed_gap(now->shortlist, index));
}

static bool has_room(const frame *now, float rank) {
  return now->count < now->subwords->beams || rank > now->best[now->count - 1].rank;
}

static void offer(frame *now, candidate offered) {
  if (!has_room(now, offered.rank)) return;
  now->count = OIDO_MIN(now->count + 1, now->subwords->beams);
  uint32_t at = now->count - 1;
  for (; at && offered.rank > now->best[at - 1].rank; at--) now->best[at] = now->best[at - 1];
  now->best[at] = offered;
}

static void offer_unchanged(const oido_prefixes *prefixes, frame *now, uint32_t index) {
  oido_prefix_score score = prefixes->beam[index];
  const oido_shortlist *shortlist = now->shortlist;
  uint32_t last = 0;
  while (last < shortlist->count &&
         oido_listed_piece(shortlist, last) != score.spelled->context.last) {
    last++;
  }
  score.blank = now->totals[index] + from_gap(shortlist->blank_gap);
  score.sounding =
      last < shortlist->count ? score.sounding + from_gap(oido_listed_gap(shortlist, last)) : NEVER;
  for (uint32_t from = 0; from < prefixes->count && last < now->pieces; from++) {
    if (prefixes->beam[from].spelled->hash != score.spelled->parent_hash) continue;
    score.sounding = log_add(score.sounding, begun(prefixes, now, from, last));
    now->merged[from] |= (uint16_t)(1u << last);
  }
  float prior = score.spelled->prior;
  offer(now, (candidate){score, 0, prior, log_add(score.blank, score.sounding) + prior});
}

// Returns false, having offered nothing, if the language model has to read this prefix first.
static bool offer_extensions(const oido_prefixes *prefixes, frame *now, uint32_t from) {
  oido_spelled *spelled = prefixes->beam[from].spelled;
  const oido_fusion *fusion = now->subwords->fusion;
  for (uint32_t i = 0; i < now->pieces; i++) {
    uint32_t piece = oido_listed_piece(now->shortlist, i);
    float sounding = begun(prefixes, now, from, i), prior = spelled->prior + fusion->bonus;
    if (now->merged[from] >> i & 1 || sounding < NEVER / 2 || !has_room(now, sounding + prior)) {
      continue;
    }
    if (!spelled->context.read) return false;
    prior += fusion->weight * (spelled->context.logits[piece] - spelled->context.total);
    offer(now, (candidate){{spelled, NEVER, sounding}, piece, prior, sounding + prior});
  }
  return true;
}

static void spell(const oido_subwords *subwords, const candidate *chosen, oido_spelled *longer) {
  const oido_spelled *parent = chosen->score.spelled;
  memcpy(longer->context.state, parent->context.state,
         subwords->cell.output.columns * sizeof(float));
  longer->context.last = (uint16_t)chosen->piece;
  longer->context.read = false;
  longer->parent_hash = parent->hash;
  longer->hash = oido_mix(oido_mix(parent->hash, chosen->piece), 0);
  longer->prior = chosen->prior;
  longer->transcript = parent->transcript;
  oido_transcript_add(&longer->transcript, oido_piece_text(&subwords->pieces, chosen->piece));
}

static void keep_best(oido_prefixes *prefixes, const frame *now) {
  uint32_t taken = 0, spare = 0;
  for (uint32_t i = 0; i < prefixes->count; i++) {
    taken |= 1u << (prefixes->beam[i].spelled - prefixes->pool);
  }
  prefixes->count = now->count;
  for (uint32_t i = 0; i < now->count; i++) {
    prefixes->beam[i] = now->best[i].score;
    if (!now->best[i].piece) continue;
    while (taken >> spare & 1) spare++;
    prefixes->beam[i].spelled = &prefixes->pool[spare++];
    spell(now->subwords, &now->best[i], prefixes->beam[i].spelled);
  }
}

bool oido_prefixes_frame(oido_prefixes *prefixes, const oido_subwords *subwords,
                         const oido_piece *curves, const oido_shortlist *shortlist,
                         oido_batch *batch, float *scratch) {
  frame now = {.subwords = subwords,
               .shortlist = shortlist,
               .pieces = OIDO_MIN(shortlist->count, subwords->candidates)};
  oido_prefix_score *beam = prefixes->beam;
  uint32_t count = prefixes->count;
  for (uint32_t i = 0; i < count; i++) now.totals[i] = log_add(beam[i].blank, beam[i].sounding);
  if (is_blank(shortlist)) {
    for (uint32_t i = 0; i < count; i++) {
      beam[i] = (oido_prefix_score){beam[i].spelled, now.totals[i], NEVER};
    }
    return false;
  }
  for (uint32_t i = 0; i < count; i++) offer_unchanged(prefixes, &now, i);
  oido_context *waiting[OIDO_MAX_BEAMS];
  uint32_t origins[OIDO_MAX_BEAMS], unread = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (beam[i].spelled->context.read) {
      offer_extensions(prefixes, &now, i);
    } else {
      origins[unread] = i;
      waiting[unread++] = &beam[i].spelled->context;
    }
  }
  bool ran = false;
  for (uint32_t i = 0; i < unread; i++) {
    if (offer_extensions(prefixes, &now, origins[i])) continue;
    oido_language_read(subwords, curves, waiting, unread, batch, scratch);
    offer_extensions(prefixes, &now, origins[i]);
    ran = true;
  }
  keep_best(prefixes, &now);
  return ran;
}
