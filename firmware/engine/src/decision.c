// A command is accepted when it explains all of the speech nearly as well as the open search does,
// has no short stretch that it fails to explain ("don't", "shed" for "side"), and beats every
// command that would do something else. The model file holds the thresholds, since they depend on
// how sure of itself the network is.
#include "decision.h"

// Words must beat silence by this much, after paying for themselves. A cough rarely does.
#define LEAST_SPEECH (3 * OIDO_NAT)

// Speech that noise has all but drowned fits some short command or other. A subword model may
// say a whole command in one frame.
#define MARGINS_OVER_SILENCE 5
#define SUBWORD_MARGINS_OVER_SILENCE 2

// The less a command stands out from silence, the less the network heard to tell it from its
// rivals: "floor lamp off" in loud noise fits "my lamp brown". Its margin grows by a share of what
// it lacks.
#define CLEAR_SPEECH (48 * OIDO_NAT)
#define FAINTNESS_SHARE 16

// The better ordinary words explain the speech, the less a stretch that doesn't fit is forgiven:
// "look at the lock" is not a mumbled command. These tenths are of the command's advantage.
#define FREE_BURST (OIDO_NAT * 5 / 2)
#define BURST_TENTHS 4
// Unless they fit it no better, as when a name is said oddly.
#define SHARED_MISFIT (2 * OIDO_NAT)

// A wake word or "please" costs a command almost nothing, yet it may explain most of a mumble, and
// earn it the advantage. So what they do cost counts this many times more.
#define PRIOR_ADVANTAGE 4

// Readings within this of each other are of the same sounds.
#define TIE (OIDO_NAT * 3 / 2)

static int32_t acoustic(const oido_token *token) { return token->cost - token->prior; }

static int32_t over_silence(const oido_search *search, const oido_token *token) {
  return search->silence_cost - acoustic(token);
}

static bool between_free_words(const oido_token *token) {
  return token->in_vocabulary && !token->place.depth;
}

static const oido_token *best_free(const oido_beam *beam) {
  const oido_token *best = beam->tokens;
  for (const oido_token *token = best; token < beam->tokens + beam->count; token++) {
    if (token->lane == OIDO_LANE_FREE && between_free_words(token) &&
        (!between_free_words(best) || token->cost < best->cost)) {
      best = token;
    }
  }
  return best;
}

typedef struct {
  const oido_token *token;
  int32_t cost;
  uint32_t meaning;
  uint32_t flags;
} sentence;

static bool read_sentence(const oido_search *search, const oido_token *token, sentence *out) {
  if (!oido_follows_grammar(token) || token->place.depth || token->place.back != OIDO_ABSENT) {
    return false;
  }
  uint32_t index = search->graph->states[token->place.at].ending;
  if (index == OIDO_ABSENT) return false;
  const oido_ending *ending = &search->graph->endings[index];
  *out = (sentence){token, token->cost + ending->cost, token->place.meaning + ending->meaning,
                    token->ending_flags | (ending->flags & OIDO_ENDING_FLAGS)};
  return true;
}

// Whether the same words have a reading that is preferred to this one.
static bool is_misreading(const oido_search *search, const sentence *reading) {
  int32_t prior = reading->cost - acoustic(reading->token);
  sentence other;
  for (uint32_t i = 0; i < search->beam.count; i++) {
    const oido_token *token = &search->beam.tokens[i];
    if (token->said == reading->token->said && read_sentence(search, token, &other) &&
        other.meaning != reading->meaning && other.cost - acoustic(token) < prior &&
        other.cost < reading->cost + TIE) {
      return true;
    }
  }
  return false;
}

// The cheapest sentence; or with `best`, the cheapest of its rivals. A wildcard that swallows the
// grammar's own words makes no rival.
static sentence cheapest_sentence(const oido_search *search, const sentence *best) {
  sentence cheapest = {.cost = OIDO_NO_COST}, candidate;
  for (uint32_t i = 0; i < search->beam.count; i++) {
    const oido_token *token = &search->beam.tokens[i];
    if (!read_sentence(search, token, &candidate) || candidate.cost >= cheapest.cost) continue;
    // What is left of "unlock" can't be obeyed, but it can keep "lock" from being so.
    if (candidate.flags & OIDO_CLIPPED && !(best && candidate.flags & OIDO_ENDING_GUARDED))
      continue;
    if (best && (candidate.meaning == best->meaning || token->said == best->token->said ||
                 token->wildcard_words > best->token->wildcard_words)) {
      continue;
    }
    if (!is_misreading(search, &candidate)) cheapest = candidate;
  }
  return cheapest;
}

static bool is_settled(const oido_search *search, const sentence *best) {
  for (uint32_t i = 0; i < search->beam.count; i++) {
    const oido_token *token = &search->beam.tokens[i];
    if (token->lane == OIDO_LANE_FREE || token->place.depth || token->ending_flags & OIDO_CLIPPED ||
        token->cost > best->cost + TIE) {
      continue;
    }
    if (token->in_vocabulary ||
        !(search->graph->states[token->place.at].flags & OIDO_STATE_SETTLED)) {
      return false;
    }
  }
  return true;
}

// 50 at the threshold, and 100 from 10 nats on the right side of it.
static uint32_t per_cent(int32_t spare) {
  return (uint32_t)OIDO_MIN(OIDO_MAX(50 + spare * 5 / OIDO_NAT, 0), 100);
}

// The least by which a sentence passes the tests of fit. It is negative if it fails one.
static int32_t spare_fit(const oido_search *search, const oido_thresholds *limits,
                         const sentence *best, const oido_token *free) {
  const oido_token *token = best->token;
  int32_t slack = limits->slack + limits->slack_per_unit * token->units;
  int32_t advantage = limits->advantage + limits->advantage_per_unit * token->units;
  int32_t deficit = acoustic(token) - acoustic(free), gain = free->cost - best->cost;
  if (!search->pieces && !token->wildcard_words) {
    advantage += PRIOR_ADVANTAGE * (best->cost - acoustic(token));
  }
  int32_t spare = OIDO_MIN(slack - deficit, gain - advantage);
  spare = OIDO_MIN(spare, limits->burst - token->worst_burst);
  if (!search->pieces) {
    int32_t misfit = OIDO_MIN(token->worst_burst, deficit + SHARED_MISFIT);
    spare = OIDO_MIN(spare, FREE_BURST + gain * BURST_TENTHS / 10 - misfit);
  }
  int32_t margins = search->pieces ? SUBWORD_MARGINS_OVER_SILENCE : MARGINS_OVER_SILENCE;
  return OIDO_MIN(spare, over_silence(search, token) - margins * limits->margin);
}

static void judge(const oido_search *search, const oido_thresholds *limits, const sentence *best,
                  oido_decision *decision) {
  int32_t fit = spare_fit(search, limits, best, decision->free);
  if (fit < 0 || best->flags & OIDO_ENDING_VETO) return;
  int32_t lead = OIDO_MIN(cheapest_sentence(search, best).cost - best->cost, best->token->headroom);
  if (!search->pieces) {
    lead -= OIDO_MAX(CLEAR_SPEECH - over_silence(search, best->token), 0) / FAINTNESS_SHARE;
  }
  decision->reason = lead < limits->margin ? OIDO_AMBIGUOUS : OIDO_ACCEPTED;
  decision->confidence = per_cent(OIDO_MIN(fit, lead - limits->margin));
  decision->settled = decision->reason == OIDO_ACCEPTED && is_settled(search, best);
}

void oido_decide(const oido_search *search, const oido_thresholds thresholds[2],
                 oido_decision *decision) {
  const oido_token *free = best_free(&search->beam);
  sentence best = cheapest_sentence(search, NULL);
  *decision = (oido_decision){.free = free,
                              .command = best.token,
                              .meaning = best.meaning,
                              .reason = search->graph ? OIDO_NO_MATCH : OIDO_NO_GRAMMAR};
  if (best.token) judge(search, &thresholds[best.flags & OIDO_ENDING_GUARDED], &best, decision);
  bool spoken = free->history && search->silence_cost - free->cost >= LEAST_SPEECH;
  if (decision->reason != OIDO_ACCEPTED && !spoken) decision->reason = OIDO_NO_SPEECH;
}

const oido_token *oido_leader(const oido_search *search) {
  const oido_token *leader = search->beam.tokens;
  for (uint32_t i = 0; i < search->beam.count; i++) {
    if (search->beam.tokens[i].cost < leader->cost) leader = &search->beam.tokens[i];
  }
  return leader;
}

void oido_write_result(const oido_search *search, const oido_decision *decision,
                       oido_result *result) {
  result->reason = decision->reason;
  if (decision->reason == OIDO_NO_SPEECH) return;
  const oido_history *history = &search->history;
  oido_history_write(history, decision->free->history, result->heard, OIDO_TEXT_BYTES);
  if (decision->command &&
      !oido_history_write(history, decision->command->history, result->nearest, OIDO_TEXT_BYTES)) {
    result->reason = OIDO_TOO_LONG;
  }
  if (result->reason == OIDO_ACCEPTED) {
    result->kind = OIDO_COMMAND;
    result->meaning = decision->meaning;
    result->confidence = decision->confidence;
    memcpy(result->text, result->nearest, OIDO_TEXT_BYTES);
  } else if (result->reason != OIDO_AMBIGUOUS) {
    // An ambiguous command gives no text either, or an agent would act on the open search's guess.
    result->kind = OIDO_FREE;
    int32_t misfit = 100 * acoustic(decision->free) / OIDO_MAX(search->silence_cost, 1);
    result->confidence = (uint32_t)(100 - OIDO_MIN(OIDO_MAX(misfit, 0), 100));
    memcpy(result->text, result->heard, OIDO_TEXT_BYTES);
  }
}
