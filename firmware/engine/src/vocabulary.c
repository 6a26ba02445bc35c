#include "vocabulary.h"

void oido_read_vocabulary(oido_reader *reader, const uint32_t counts[5],
                          oido_vocabulary *vocabulary) {
  vocabulary->branch_count = counts[0];
  vocabulary->word_count = counts[1];
  vocabulary->pair_count = counts[2];
  vocabulary->text_bytes = counts[3];
  oido_require(reader, counts[0] && counts[1] > OIDO_UNKNOWN_WORD && counts[1] <= UINT16_MAX);
  vocabulary->branches = oido_read(reader, counts[0], sizeof(uint32_t));
  vocabulary->words = oido_read(reader, counts[1] + 1, sizeof(oido_word));
  vocabulary->pair_words = oido_read(reader, counts[2], sizeof(uint16_t));
  vocabulary->pair_costs = oido_read(reader, counts[2], 1);
  vocabulary->texts = oido_read_texts(reader, counts[3]);
  vocabulary->sequence_units = counts[4];
  vocabulary->sequence_costs = oido_read(reader, counts[4] * counts[4], 1);
}

bool oido_check_vocabulary(const oido_vocabulary *vocabulary, uint32_t units) {
  for (uint32_t i = 0; i < vocabulary->branch_count; i++) {
    oido_branch branch = oido_branch_at(vocabulary, i);
    bool linked = branch.unit ? branch.link > i && branch.link < vocabulary->branch_count
                              : branch.link < vocabulary->word_count;
    if (!linked || branch.unit >= units) return false;
  }
  for (uint32_t i = 0; i < vocabulary->word_count; i++) {
    const oido_word *word = &vocabulary->words[i];
    if (word->text >> 8 >= vocabulary->text_bytes || word->pairs >> 8 > word[1].pairs >> 8) {
      return false;
    }
  }
  return (!vocabulary->sequence_units || vocabulary->sequence_units == units) &&
         oido_branch_at(vocabulary, vocabulary->branch_count - 1).last &&
         vocabulary->words[vocabulary->word_count].pairs >> 8 == vocabulary->pair_count;
}

int32_t oido_word_cost(const oido_vocabulary *vocabulary, uint32_t previous, uint32_t word) {
  const oido_word *before = &vocabulary->words[previous];
  for (uint32_t low = before->pairs >> 8, high = before[1].pairs >> 8; low < high;) {
    uint32_t middle = (low + high) / 2, found = vocabulary->pair_words[middle];
    if (found == word) return vocabulary->pair_costs[middle] * OIDO_VOCABULARY_STEP;
    if (found < word) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return ((int8_t)before->pairs + (uint8_t)vocabulary->words[word].text) * OIDO_VOCABULARY_STEP;
}
