#include "search.h"

#include "runs.h"

// This makes silent frames nearly free.
#define HOPELESS (OIDO_HOPELESS_NATS * OIDO_NAT)
#define DEAREST (30 * OIDO_NAT)

// As many as "un" has, and in letters up to as many as "dis".
#define CLIPPED_UNITS 2u
#define CLIPPED_LETTERS 3u

#define BURST_LEAK OIDO_NAT

// CTC alone lets a word take its phonemes from anywhere in seconds of babble, and so finds "don't"
// before every command. Each frame that a phoneme or a pause lasts beyond the usual has a cost.
#define USUAL_PHONEME 4
#define DRAWL_COST OIDO_NAT
#define USUAL_PAUSE 6
#define PAUSE_COST (OIDO_NAT / 2)
#define DEAREST_PAUSE (4 * OIDO_NAT)

// One of the home's names in free text costs about as much as a common noun.
#define NAME_COST (6 * OIDO_NAT)

// Free text and wildcards try this many of a frame's pieces, and pay this for each word. It is
// enough for the grammar's own words to win a tie, and too little to silence a word that was heard.
#define OPEN_PIECES 4u
#define WORD_COST OIDO_NAT

// Both bytes of the cost of a piece that is not on the shortlist, which makes 32 nats.
#define UNLISTED_BYTE 2

// In place of the previous word, once there has been a piece.
#define AFTER_A_PIECE 2

void oido_search_start(oido_search *search, const oido_vocabulary *vocabulary,
                       const oido_graph *graph) {
  search->vocabulary = vocabulary;
  search->pieces = NULL;
  search->graph = graph;
  search->silence_cost = 0;
  search->history.count = 1;
  oido_beam *beam = &search->beam;
  oido_beam_clear(beam, vocabulary->state_count != 0);
  beam->tokens[beam->count++] = (oido_token){
      .place = {.back = OIDO_ABSENT, .detail = OIDO_SENTENCE_START}, .in_vocabulary = true};
  if (graph) {
    beam->tokens[beam->count++] = (oido_token){.place.back = OIDO_ABSENT,
                                               .end_arc = graph->states[0].word_arcs,
                                               .headroom = UINT16_MAX,
                                               .lane = OIDO_LANE_COMMAND};
  }
}

static void charge(oido_token *token, int32_t cost) {
  token->cost += cost;
  token->prior += cost;
}

static int32_t begin_phoneme(const oido_search *search, oido_token *token, uint32_t unit) {
  int32_t cost = oido_sequence_cost(search->vocabulary, token->phoneme, unit);
  if (token->phoneme && !token->place.depth && token->idle_frames > USUAL_PAUSE) {
    cost += OIDO_MIN((token->idle_frames - USUAL_PAUSE) * PAUSE_COST, DEAREST_PAUSE);
  }
  token->phoneme = (uint8_t)unit;
  token->idle_frames = 0;
  return cost;
}

static int32_t idle(oido_token *token) {
  token->idle_frames += token->idle_frames < UINT8_MAX;
  return token->phoneme && token->place.depth && token->idle_frames > USUAL_PHONEME ? DRAWL_COST
                                                                                    : 0;
}

static void hear(const oido_search *search, oido_token *token, uint32_t unit) {
  int32_t cost = search->costs[unit];
  if (!search->pieces) {
    token->cost +=
        unit && unit != token->place.unit ? begin_phoneme(search, token, unit) : idle(token);
  }
  token->place.unit = (uint16_t)unit;
  token->cost += cost;
  if (!oido_follows_grammar(token)) return;
  token->burst = (uint16_t)OIDO_MIN(OIDO_MAX(token->burst + cost - BURST_LEAK, 0), UINT16_MAX);
  token->worst_burst = OIDO_MAX(token->worst_burst, token->burst);
}

// Whether `unit` could begin in this frame, at an `extra` cost. CTC needs a blank between repeats.
static bool can_begin(const oido_search *search, const oido_token *token, uint32_t unit,
                      int32_t extra) {
  int32_t cost = search->costs[unit];
  return cost < HOPELESS && unit != token->place.unit &&
         oido_beam_admits(&search->beam, token->lane, token->cost + cost + extra);
}

static void enter_state(const oido_search *search, oido_token *token, uint32_t state) {
  token->place.at = state;
  token->place.detail = token->place.depth = 0;
  token->end_arc = search->graph->states[state].word_arcs;
  token->in_vocabulary = false;
}

static void enter_vocabulary(oido_token *token, uint32_t word_state) {
  token->place.at = token->place.depth = token->advance = 0;
  token->place.detail = (uint16_t)word_state;
  token->in_vocabulary = true;
}

static void return_to_sentence(oido_search *search, oido_token *token) {
  enter_state(search, token, search->graph->arcs[token->place.back].next);
  token->place.back = OIDO_ABSENT;
  token->lane = token->wildcard_words ? OIDO_LANE_AFTER_WILDCARD : OIDO_LANE_COMMAND;
  token->called_at = 0;
  oido_beam_offer(&search->beam, token);
}

static void end_list(oido_search *search, oido_token *token, const oido_ending *ending) {
  const oido_graph *graph = search->graph;
  if (ending->text != OIDO_ABSENT) {
    token->history = token->called_at;
    if (!oido_history_append(&search->history, &token->history, graph->texts + ending->text))
      return;
  }
  charge(token, ending->cost);
  if (token->lane == OIDO_LANE_FREE) {
    enter_vocabulary(token, OIDO_UNKNOWN_WORD);
    oido_beam_offer(&search->beam, token);
    return;
  }
  token->place.meaning += graph->calls[graph->arcs[token->place.back].label].slot * ending->meaning;
  token->ending_flags |= ending->flags & OIDO_ENDING_FLAGS;
  return_to_sentence(search, token);
}

static void end_graph_word(oido_search *search, oido_token token, const oido_arc *arc) {
  const oido_graph *graph = search->graph;
  const char *text = graph->texts + graph->words[arc->label].text;
  if (*text && !oido_history_append(&search->history, &token.history, text)) return;
  token.said = oido_mix(token.said, arc->label + 1);
  enter_state(search, &token, arc->next);
  const oido_state *state = &graph->states[arc->next];
  bool in_list = token.lane == OIDO_LANE_FREE || token.place.back != OIDO_ABSENT;
  if (!in_list || state->word_arcs) oido_beam_offer(&search->beam, &token);
  if (in_list && state->ending != OIDO_ABSENT) {
    end_list(search, &token, &graph->endings[state->ending]);
  }
}

static oido_run run_of(const oido_graph *graph, const oido_token *token) {
  return (oido_run){graph->arcs + graph->states[token->place.at].first_arc, token->place.detail,
                    token->end_arc, token->place.depth};
}

// Hears the phoneme or piece that takes a token to `fit`.
static void arrive(oido_search *search, const oido_token *token, uint32_t unit,
                   const oido_run *fit) {
  oido_token next = *token;
  hear(search, &next, unit);
  next.units += (uint16_t)(fit->depth - token->place.depth);
  uint32_t low = fit->low;
  for (; low < fit->high && !oido_unit_on_arc(search->graph, &fit->arcs[low], fit->depth); low++) {
    end_graph_word(search, next, &fit->arcs[low]);
  }
  next.place.detail = (uint16_t)low;
  next.end_arc = (uint16_t)fit->high;
  next.place.depth = (uint8_t)fit->depth;
  if (low < fit->high) oido_beam_offer(&search->beam, &next);
}

// Tries every piece below `node` of their tree, whose bytes so far have led to `fit`.
static void follow_pieces(oido_search *search, const oido_token *token, uint32_t node,
                          const oido_run *fit) {
  const oido_piece_node *nodes = search->pieces->nodes;
  oido_run next = {fit->arcs, fit->low, fit->low, fit->depth + 1};
  uint32_t child = nodes[node].first_child, end = child + nodes[node].children;
  for (; child < end && next.high < fit->high; child++) {
    int32_t floor = search->floors[child];
    if (floor >= HOPELESS || !oido_beam_admits(&search->beam, token->lane, token->cost + floor)) {
      continue;
    }
    if (!oido_find_run(search->graph, fit, nodes[child].byte, &next)) continue;
    uint32_t piece = nodes[child].piece;
    if (piece && can_begin(search, token, piece, 0)) arrive(search, token, piece, &next);
    follow_pieces(search, token, child, &next);
  }
}

static void extend_in_graph(oido_search *search, const oido_token *token) {
  const oido_graph *graph = search->graph;
  oido_run all = run_of(graph, token);
  if (search->pieces) {
    follow_pieces(search, token, 0, &all);
    return;
  }
  for (uint32_t low = all.low, high; low < all.high; low = high) {
    uint32_t unit = oido_unit_on_arc(graph, &all.arcs[low], all.depth);
    high = oido_end_of_run(graph, all.arcs, low, all.high, all.depth, unit);
    if (can_begin(search, token, unit, 0)) {
      arrive(search, token, unit, &(oido_run){all.arcs, low, high, all.depth + 1});
    }
  }
}

// What is left of a sentence's first word may be spelled as a word of its own, with a space.
static void extend_clipped(oido_search *search, const oido_token *token) {
  const oido_piece_node *nodes = search->pieces->nodes;
  uint32_t space = nodes[0].first_child, end = space + nodes[0].children;
  while (space < end && nodes[space].byte != ' ') space++;
  oido_run all = run_of(search->graph, token);
  for (uint32_t i = 0; i < all.high; i++) {
    uint32_t letters = oido_sound_length(search->graph, &all.arcs[i]) - 1;
    for (uint32_t lost = CLIPPED_UNITS; lost <= CLIPPED_LETTERS && 2 * lost <= letters; lost++) {
      oido_run rest = {all.arcs, i, i + 1, 1 + lost};
      follow_pieces(search, token, 0, &rest);
      if (space < end) follow_pieces(search, token, space, &rest);
    }
  }
}

void oido_search_allow_clipping(oido_search *search) {
  const oido_graph *graph = search->graph;
  if (!graph) return;
  oido_beam *beam = &search->beam;
  oido_token start = beam->tokens[beam->count - 1];
  start.ending_flags = OIDO_CLIPPED;
  if (search->pieces) {
    beam->tokens[beam->count++] = start;
    return;
  }
  const oido_arc *arcs = graph->arcs + graph->states[0].first_arc;
  for (uint16_t i = 0; i < start.end_arc && beam->count < OIDO_BEAM_TOKENS; i++) {
    if (oido_sound_length(graph, &arcs[i]) <= 2 * CLIPPED_UNITS) continue;
    oido_token *token = &beam->tokens[beam->count++];
    *token = start;
    token->place.detail = i;
    token->place.depth = CLIPPED_UNITS;
    token->end_arc = i + 1;
  }
}

static void end_vocabulary_word(oido_search *search, oido_token token, uint32_t word) {
  const oido_vocabulary *vocabulary = search->vocabulary;
  uint32_t state = token.place.detail;
  charge(&token, oido_take_word(vocabulary, &state, word) - token.advance);
  if (!oido_beam_admits(&search->beam, token.lane, token.cost) ||
      !oido_history_append(&search->history, &token.history, oido_word_text(vocabulary, word))) {
    return;
  }
  enter_vocabulary(&token, state);
  bool wildcard = token.lane == OIDO_LANE_WILDCARD;
  token.wildcard_words += wildcard && token.wildcard_words < UINT8_MAX;
  if (!wildcard) token.said = oido_mix(token.said, ~word);
  oido_beam_offer(&search->beam, &token);
  if (wildcard) return_to_sentence(search, &token);
}

// A word is charged in advance for the likeliest that it could become, and settles at its end.
static void extend_by_words(oido_search *search, const oido_token *token) {
  oido_branch branch = {0};
  for (uint32_t index = token->place.at; !branch.last; index++) {
    branch = oido_branch_at(search->vocabulary, index);
    int32_t extra = branch.cost - token->advance;
    if (!branch.unit || !can_begin(search, token, branch.unit, extra)) continue;
    oido_token next = *token;
    hear(search, &next, branch.unit);
    charge(&next, extra);
    next.advance = (uint16_t)branch.cost;
    next.place.at = branch.link;
    next.place.depth = 1;
    oido_branch leaf = {0};
    for (uint32_t at = branch.link; !leaf.unit && !leaf.last; at++) {
      leaf = oido_branch_at(search->vocabulary, at);
      if (!leaf.unit) end_vocabulary_word(search, next, leaf.link);
    }
    if (leaf.unit) oido_beam_offer(&search->beam, &next);
  }
}

// A piece that is only a space leaves a depth of 1, and the next piece begins the word.
static void extend_by_piece(oido_search *search, oido_token token, uint32_t piece) {
  const char *text = oido_piece_text(search->pieces, piece);
  bool wildcard = token.lane == OIDO_LANE_WILDCARD, spaced = *text == ' ';
  if (token.place.detail == OIDO_UNKNOWN_WORD && !spaced) return;
  text += spaced;
  hear(search, &token, piece);
  charge(&token, spaced ? WORD_COST : 0);
  spaced |= token.place.depth;
  if (*text &&
      !(spaced ? oido_history_append : oido_history_join)(&search->history, &token.history, text)) {
    return;
  }
  token.place.detail = AFTER_A_PIECE;
  token.place.depth = spaced && !*text;
  token.wildcard_words += wildcard && spaced && *text && token.wildcard_words < UINT8_MAX;
  if (wildcard) {
    token.spelled = (uint16_t)oido_mix(token.spelled, piece);
  } else {
    token.said = oido_mix(token.said, piece);
  }
  oido_beam_offer(&search->beam, &token);
  if (wildcard && !token.place.depth) return_to_sentence(search, &token);
}

static void extend_in_vocabulary(oido_search *search, const oido_token *token) {
  if (!search->pieces) {
    extend_by_words(search, token);
    return;
  }
  for (uint32_t i = 0; i < OIDO_MIN(search->shortlist->count, OPEN_PIECES); i++) {
    uint32_t piece = oido_listed_piece(search->shortlist, i);
    if (can_begin(search, token, piece, 0)) extend_by_piece(search, *token, piece);
  }
}

// Lists and wildcards are entered with their first unit, so they take no room in the beam before.
static void extend_into_calls(oido_search *search, const oido_token *token) {
  const oido_graph *graph = search->graph;
  const oido_state *state = &graph->states[token->place.at];
  for (uint32_t i = 0; i < state->call_arcs; i++) {
    oido_token called = *token;
    called.place.back = state->first_arc + state->word_arcs + i;
    called.called_at = token->history;
    uint32_t start = graph->calls[graph->arcs[called.place.back].label].start;
    if (start == OIDO_ABSENT) {
      called.lane = OIDO_LANE_WILDCARD;
      enter_vocabulary(&called, OIDO_UNKNOWN_WORD);
      extend_in_vocabulary(search, &called);
    } else {
      enter_state(search, &called, start);
      extend_in_graph(search, &called);
    }
  }
}

static void extend_into_names(oido_search *search, oido_token token) {
  token.called_at = token.history;
  charge(&token, NAME_COST);
  if (!oido_beam_admits(&search->beam, token.lane, token.cost)) return;
  enter_state(search, &token, search->graph->header->names);
  extend_in_graph(search, &token);
}

static void extend(oido_search *search, const oido_token *token) {
  if (search->pieces && token->ending_flags & OIDO_CLIPPED && !token->units) {
    extend_clipped(search, token);
    return;
  }
  if (token->in_vocabulary) {
    extend_in_vocabulary(search, token);
  } else {
    extend_in_graph(search, token);
  }
  if (token->place.depth || token->place.back != OIDO_ABSENT || !search->graph) return;
  if (oido_follows_grammar(token)) {
    extend_into_calls(search, token);
  } else if (token->in_vocabulary && !search->pieces &&
             search->graph->header->names != OIDO_ABSENT) {
    extend_into_names(search, *token);
  }
}

static void stay(oido_search *search, const oido_token *token, uint32_t unit) {
  if (!oido_beam_admits(&search->beam, token->lane, token->cost + search->costs[unit])) return;
  oido_token next = *token;
  hear(search, &next, unit);
  oido_beam_offer(&search->beam, &next);
}

static void compact_history(oido_search *search, uint16_t *marks) {
  oido_token *tokens = search->beam.tokens, *end = tokens + search->beam.count;
  memset(marks, 0, OIDO_HISTORY_ENTRIES * sizeof *marks);
  for (oido_token *token = tokens; token < end; token++) {
    marks[token->history] = marks[token->called_at] = 1;
  }
  oido_history_compact(&search->history, marks);
  for (oido_token *token = tokens; token < end; token++) {
    token->history = marks[token->history];
    token->called_at = marks[token->called_at];
  }
}

// Returns the cost of the likeliest unit but the blank.
static int32_t read_costs(oido_search *search, const float *logits, uint32_t units) {
  float peak = logits[0];
  for (uint32_t unit = 1; unit < units; unit++) peak = OIDO_MAX(peak, logits[unit]);
  int32_t cheapest = DEAREST;
  for (uint32_t unit = 0; unit < units; unit++) {
    search->costs[unit] = (int16_t)oido_round((peak - logits[unit]) * OIDO_NAT, 0, DEAREST);
    if (unit) cheapest = OIDO_MIN(cheapest, search->costs[unit]);
  }
  return cheapest;
}

static void advance(oido_search *search, int32_t cheapest, oido_search_scratch *scratch) {
  oido_beam *beam = &search->beam;
  search->silence_cost += search->costs[0];
  if (search->history.count > OIDO_HISTORY_ENTRIES / 2) compact_history(search, scratch->marks);
  oido_beam_open(beam, &scratch->beam);
  for (const oido_token *token = beam->tokens; token < beam->tokens + beam->count; token++) {
    stay(search, token, 0);
    if (token->place.unit) stay(search, token, token->place.unit);
    if (cheapest < HOPELESS && oido_beam_admits(beam, token->lane, token->cost + cheapest)) {
      extend(search, token);
    }
  }
  oido_beam_close(beam);
}

void oido_search_frame(oido_search *search, const float *logits, uint32_t units,
                       oido_search_scratch *scratch) {
  advance(search, read_costs(search, logits, units), scratch);
}

static int16_t cost_of_gap(uint32_t gap) {
  uint32_t step = OIDO_GAP_NAT / OIDO_NAT;
  return (int16_t)OIDO_MIN((gap + step / 2) / step, DEAREST);
}

void oido_search_pieces(oido_search *search, const oido_shortlist *shortlist,
                        oido_search_scratch *scratch, uint8_t *floors) {
  const oido_pieces *pieces = search->pieces;
  search->shortlist = shortlist;
  search->floors = floors;
  memset(search->costs, UNLISTED_BYTE, pieces->count * sizeof *search->costs);
  memset(floors, HOPELESS, pieces->node_count);
  search->costs[0] = cost_of_gap(shortlist->blank_gap);
  // Without a grammar, only the open vocabulary's few are tried.
  uint32_t count = search->graph ? shortlist->count : OIDO_MIN(shortlist->count, OPEN_PIECES);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t piece = oido_listed_piece(shortlist, i);
    int16_t cost = search->costs[piece] = cost_of_gap(oido_listed_gap(shortlist, i));
    if (!search->graph) continue;
    for (uint32_t node = pieces->entries[piece].node; cost < floors[node];) {
      floors[node] = (uint8_t)cost;
      node = pieces->nodes[node].parent;
    }
  }
  advance(search, count ? search->costs[oido_listed_piece(shortlist, 0)] : DEAREST, scratch);
}
