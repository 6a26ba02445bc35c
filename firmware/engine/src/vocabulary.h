// The open vocabulary: a prefix tree of pronunciations, and a trigram language model.
#ifndef OIDO_VOCABULARY_H
#define OIDO_VOCABULARY_H

#include "stored.h"

// A branch has six bits for its unit.
#define OIDO_MAX_UNITS 64u

// Word 0 stands for the start of a sentence, and word 1 for any word that isn't known.
#define OIDO_SENTENCE_START 0
#define OIDO_UNKNOWN_WORD 1

// Stored costs are in eighths of a nat.
#define OIDO_VOCABULARY_STEP (OIDO_NAT / 8)

// A branch of the tree. Siblings lie side by side, and the root's begin at 0.
typedef struct {
  uint32_t unit;  // 0 if a word ends here; these come first
  uint32_t link;  // that word, or else the first of the branch's own branches
  int32_t cost;   // of the likeliest word along it, taken alone
  bool last;      // among its siblings
} oido_branch;

// What the language model knows of the words so far: the last one, or the last two. A word is
// numbered as its own state, and that is followed by the states of the pairs that end with it.
typedef struct {
  // A word's text offset, above 8 bits of its cost taken alone; or OIDO_PAIR and the last word.
  uint32_t name;
  uint32_t followers;  // the first of its own, above 8 signed bits of back-off cost
} oido_word_state;

#define OIDO_PAIR 0x80000000u

typedef struct {
  const uint32_t *branches;
  const oido_word_state *states;  // and one more, to end the last one's followers
  const uint16_t *followers;      // the states that they lead to, ascending
  const uint8_t *follower_costs;
  const char *texts;
  const int8_t *sequence_costs;  // [phoneme][the next], in the units of the search
  uint32_t sequence_units;       // 0 without them
  uint32_t branch_count;
  uint32_t state_count;
  uint32_t follower_count;
  uint32_t text_bytes;
} oido_vocabulary;

void oido_read_vocabulary(oido_reader *reader, const uint32_t counts[5],
                          oido_vocabulary *vocabulary);

bool oido_check_vocabulary(const oido_vocabulary *vocabulary, uint32_t units);

// Returns the cost of `word` in `state`, and moves that on.
int32_t oido_take_word(const oido_vocabulary *vocabulary, uint32_t *state, uint32_t word);

static inline oido_branch oido_branch_at(const oido_vocabulary *vocabulary, uint32_t index) {
  uint32_t bits = vocabulary->branches[index];
  return (oido_branch){bits & 63, bits >> 14, (int32_t)(bits >> 7 & 127) * OIDO_VOCABULARY_STEP,
                       bits & 64};
}

static inline int32_t oido_sequence_cost(const oido_vocabulary *vocabulary, uint32_t unit,
                                         uint32_t next) {
  uint32_t units = vocabulary->sequence_units;
  return units ? vocabulary->sequence_costs[unit * units + next] : 0;
}

static inline const char *oido_word_text(const oido_vocabulary *vocabulary, uint32_t word) {
  return vocabulary->texts + (vocabulary->states[word].name >> 8);
}

#endif
