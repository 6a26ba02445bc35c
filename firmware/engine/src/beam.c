#include "beam.h"

#define BUCKET_COST (OIDO_NAT / 4)
#define WIDTH_RECOVERY (3 * OIDO_NAT)

// A wildcard pays for its words where the grammar's own are free, so it may trail far behind.
#define WILDCARD_LAG (50 * OIDO_NAT)

// In tokens. Room for 600 commands understood no more spoken coffee orders.
static const uint16_t ROOM[OIDO_LANE_COUNT] = {72, 248, 40, 56};
// Commands that trail free text by this much will be refused, so their room is better spent on it.
// That takes about a point off the word errors of LibriSpeech test-other.
#define LOST_COMMANDS (24 * OIDO_NAT)
static const uint16_t ROOM_FOR_WORDS[OIDO_LANE_COUNT] = {240, 80, 40, 56};
static const int32_t WIDEST[OIDO_LANE_COUNT] = {14 * OIDO_NAT, 28 * OIDO_NAT, 12 * OIDO_NAT,
                                                20 * OIDO_NAT};

void oido_beam_clear(oido_beam *beam, bool has_words) {
  beam->has_words = has_words;
  beam->room = ROOM;
  beam->count = 0;
  memcpy(beam->widths, WIDEST, sizeof WIDEST);
}

void oido_beam_open(oido_beam *beam, oido_beam_scratch *scratch) {
  beam->scratch = scratch;
  beam->candidate_count = 0;
  memset(scratch->table, 0, sizeof scratch->table);
  for (uint32_t lane = 0; lane < OIDO_LANE_COUNT; lane++) {
    beam->best[lane] = beam->limits[lane] = OIDO_NO_COST;
  }
}

static bool same_place(const oido_token *a, const oido_token *b) {
  return a->place.at == b->place.at && a->place.unit == b->place.unit &&
         a->place.detail == b->place.detail && a->place.depth == b->place.depth &&
         a->place.meaning == b->place.meaning && a->place.back == b->place.back &&
         a->lane == b->lane && a->in_vocabulary == b->in_vocabulary &&
         a->ending_flags == b->ending_flags;
}

// The entry of the table that holds this place, or the empty one that should.
static uint16_t *find(oido_beam_scratch *scratch, const oido_token *token) {
  const oido_place *place = &token->place;
  uint32_t rest = (uint32_t)place->detail << 16 | place->unit;
  uint32_t hash = oido_mix(
      oido_mix((uint32_t)place->at << 8 | place->depth, place->meaning + (place->back << 16)),
      rest);
  for (;; hash++) {
    uint16_t *entry = &scratch->table[hash % OIDO_BEAM_TABLE];
    if (!*entry || same_place(&scratch->candidates[*entry - 1], token)) return entry;
  }
}

// The count, and later the next position, of a candidate's bucket; NULL if it is out of the beam.
static uint16_t *bucket_of(const oido_beam *beam, const oido_token *token) {
  if (!oido_beam_admits(beam, token->lane, token->cost)) return NULL;
  uint32_t behind = (uint32_t)(token->cost - beam->best[token->lane]);
  return &beam->scratch->buckets[token->lane][behind / BUCKET_COST];
}

// Counts the candidates into buckets, and lowers each lane's limit until it has room for them.
static void tighten(oido_beam *beam) {
  oido_beam_scratch *scratch = beam->scratch;
  memset(scratch->buckets, 0, sizeof scratch->buckets);
  for (uint32_t i = 0; i < beam->candidate_count; i++) {
    uint16_t *bucket = bucket_of(beam, &scratch->candidates[i]);
    if (bucket) ++*bucket;
  }
  for (uint32_t lane = 0; lane < OIDO_LANE_COUNT; lane++) {
    uint16_t room = beam->room[lane];
    for (int32_t i = 0; i < WIDEST[lane] / BUCKET_COST; i++) {
      uint16_t *bucket = &scratch->buckets[lane][i];
      if (room && *bucket >= room) beam->limits[lane] = beam->best[lane] + (i + 1) * BUCKET_COST;
      *bucket = OIDO_MIN(*bucket, room);
      room -= *bucket;
    }
  }
}

// Leaves only the candidates that are within the beam.
static void prune(oido_beam *beam) {
  oido_beam_scratch *scratch = beam->scratch;
  tighten(beam);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < beam->candidate_count; i++) {
    uint16_t *bucket = bucket_of(beam, &scratch->candidates[i]);
    if (!bucket || !*bucket) continue;
    --*bucket;
    scratch->candidates[kept++] = scratch->candidates[i];
  }
  beam->candidate_count = kept;
  memset(scratch->table, 0, sizeof scratch->table);
  for (uint16_t i = 0; i < kept; i++) *find(scratch, &scratch->candidates[i]) = i + 1;
}

// Keeps the cheaper of two tokens at one place. If they are the same words at different times,
// their probabilities add: a sound that the network spreads over several frames counts in full.
static const oido_token *merge(oido_token *held, const oido_token *other) {
  static const uint8_t GAINS[] = {10, 8, 7, 6, 4, 4, 3, 2, 2, 1, 1, 1, 1, 1};  // ln(1 + e^-gap)
  int32_t gap = other->cost - held->cost;
  uint32_t step = (uint32_t)OIDO_MAX(gap, -gap) / BUCKET_COST;
  bool same_words = held->said == other->said && held->spelled == other->spelled;
  if (gap < 0) *held = *other;
  if (same_words && step < sizeof GAINS) held->cost -= GAINS[step];
  return held;
}

void oido_beam_offer(oido_beam *beam, const oido_token *token) {
  uint32_t lane = token->lane;
  if (!oido_beam_admits(beam, lane, token->cost)) return;
  if (beam->candidate_count == OIDO_BEAM_CANDIDATES) prune(beam);
  uint16_t *entry = find(beam->scratch, token);
  if (*entry) {
    token = merge(&beam->scratch->candidates[*entry - 1], token);
  } else {
    *entry = (uint16_t)++beam->candidate_count;
    beam->scratch->candidates[*entry - 1] = *token;
  }
  if (token->cost >= beam->best[lane]) return;
  beam->best[lane] = token->cost;
  beam->limits[lane] = OIDO_MIN(beam->limits[lane], token->cost + beam->widths[lane]);
  if (lane != OIDO_LANE_COMMAND) return;
  for (lane = OIDO_LANE_WILDCARD; lane < OIDO_LANE_COUNT; lane++) {
    beam->limits[lane] = OIDO_MIN(beam->limits[lane], token->cost + WILDCARD_LAG);
  }
}

void oido_beam_close(oido_beam *beam) {
  oido_beam_scratch *scratch = beam->scratch;
  tighten(beam);
  // A counting sort. The last bucket of a full lane takes the first candidates that come.
  uint16_t ends[OIDO_LANE_COUNT], count = 0;
  for (uint32_t lane = 0; lane < OIDO_LANE_COUNT; lane++) {
    for (int32_t i = 0; i < WIDEST[lane] / BUCKET_COST; i++) {
      uint16_t size = scratch->buckets[lane][i];
      scratch->buckets[lane][i] = count;
      count += size;
    }
    ends[lane] = count;
    int32_t width = beam->limits[lane] - beam->best[lane];
    beam->widths[lane] = width > 0 ? OIDO_MIN(width + WIDTH_RECOVERY, WIDEST[lane]) : WIDEST[lane];
  }
  for (uint32_t i = 0; i < beam->candidate_count; i++) {
    const oido_token *token = &scratch->candidates[i];
    uint16_t *position = bucket_of(beam, token);
    if (!position || *position >= ends[token->lane]) continue;
    oido_token *kept = &beam->tokens[(*position)++];
    *kept = *token;
    if (oido_follows_grammar(token)) {
      int32_t room = beam->limits[token->lane] - token->cost;
      kept->headroom = (uint16_t)OIDO_MIN(token->headroom, room);
    }
  }
  beam->count = count;
  int32_t lag = beam->best[OIDO_LANE_COMMAND] - beam->best[OIDO_LANE_FREE];
  beam->room = beam->has_words && lag > LOST_COMMANDS ? ROOM_FOR_WORDS : ROOM;
}
