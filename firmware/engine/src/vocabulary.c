#include "vocabulary.h"

void oido_read_vocabulary(oido_reader *reader, const uint32_t counts[5],
                          oido_vocabulary *vocabulary) {
  vocabulary->branch_count = counts[0];
  vocabulary->state_count = counts[1];
  vocabulary->follower_count = counts[2];
  vocabulary->text_bytes = counts[3];
  oido_require(reader, counts[0] && counts[1] > OIDO_UNKNOWN_WORD && counts[1] <= UINT16_MAX);
  vocabulary->branches = oido_read(reader, counts[0], sizeof(uint32_t));
  vocabulary->states = oido_read(reader, counts[1] + 1, sizeof(oido_word_state));
  vocabulary->followers = oido_read(reader, counts[2], sizeof(uint16_t));
  vocabulary->follower_costs = oido_read(reader, counts[2], 1);
  vocabulary->texts = oido_read_texts(reader, counts[3]);
  vocabulary->sequence_units = counts[4];
  vocabulary->sequence_costs = oido_read(reader, counts[4] * counts[4], 1);
}

static bool is_word(const oido_vocabulary *vocabulary, uint32_t state) {
  return state < vocabulary->state_count && !(vocabulary->states[state].name & OIDO_PAIR);
}

static uint32_t last_word(const oido_vocabulary *vocabulary, uint32_t state) {
  uint32_t name = vocabulary->states[state].name;
  return name & OIDO_PAIR ? name - OIDO_PAIR : state;
}

bool oido_check_vocabulary(const oido_vocabulary *vocabulary, uint32_t units) {
  for (uint32_t i = 0; i < vocabulary->branch_count; i++) {
    oido_branch branch = oido_branch_at(vocabulary, i);
    bool linked = branch.unit ? branch.link > i && branch.link < vocabulary->branch_count
                              : is_word(vocabulary, branch.link);
    if (!linked || branch.unit >= units) return false;
  }
  for (uint32_t i = 0; i < vocabulary->state_count; i++) {
    const oido_word_state *state = &vocabulary->states[i];
    bool named = state->name & OIDO_PAIR ? is_word(vocabulary, last_word(vocabulary, i))
                                         : state->name >> 8 < vocabulary->text_bytes;
    if (!named || state->followers >> 8 > state[1].followers >> 8) return false;
  }
  return (!vocabulary->sequence_units || vocabulary->sequence_units == units) &&
         oido_branch_at(vocabulary, vocabulary->branch_count - 1).last &&
         vocabulary->states[vocabulary->state_count].followers >> 8 == vocabulary->follower_count;
}

// Where `word` is among the followers of `state`, or OIDO_ABSENT.
static uint32_t find_follower(const oido_vocabulary *vocabulary, const oido_word_state *state,
                              uint32_t word) {
  uint32_t low = state->followers >> 8, end = state[1].followers >> 8;
  for (uint32_t high = end; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (vocabulary->followers[middle] < word) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == end || vocabulary->followers[low] >= vocabulary->state_count) return OIDO_ABSENT;
  return last_word(vocabulary, vocabulary->followers[low]) == word ? low : OIDO_ABSENT;
}

int32_t oido_take_word(const oido_vocabulary *vocabulary, uint32_t *state, uint32_t word) {
  int32_t cost = 0;
  for (uint32_t known = *state;; known = last_word(vocabulary, known)) {
    uint32_t found = find_follower(vocabulary, &vocabulary->states[known], word);
    if (found != OIDO_ABSENT) {
      *state = vocabulary->followers[found];
      return (cost + vocabulary->follower_costs[found]) * OIDO_VOCABULARY_STEP;
    }
    cost += (int8_t)vocabulary->states[known].followers;
    if (is_word(vocabulary, known)) break;
  }
  *state = word;
  return (cost + (uint8_t)vocabulary->states[word].name) * OIDO_VOCABULARY_STEP;
}
