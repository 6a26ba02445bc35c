#include "graph.h"

#include "model.h"

// The search counts the units of a word in a byte.
#define LONGEST_SOUND 255

// It keeps a state's number in 24 bits.
#define MOST_STATES (1u << 24)

bool oido_read_graph(const oido_grammar *grammar, oido_graph *graph) {
  oido_reader reader = {grammar->data + OIDO_PREFIX_BYTES, grammar->size - OIDO_PREFIX_BYTES, 1,
                        false};
  const oido_graph_header *header = graph->header = oido_read(&reader, 1, sizeof *header);
  if (reader.failed) return false;
  graph->states = oido_read(&reader, header->states, sizeof(oido_state));
  graph->arcs = oido_read(&reader, header->arcs, sizeof(oido_arc));
  graph->calls = oido_read(&reader, header->calls, sizeof(oido_call));
  graph->endings = oido_read(&reader, header->endings, sizeof(oido_ending));
  graph->words = oido_read(&reader, header->words, sizeof(oido_spelling));
  graph->sounds = oido_read(&reader, header->sounds, sizeof(uint16_t));
  graph->texts = oido_read_texts(&reader, header->texts);
  return !reader.failed && !reader.left;
}

static bool absent_or_below(uint32_t index, uint32_t count) {
  return index == OIDO_ABSENT || index < count;
}

// The search relies on this order to stop at the end of each sound.
static bool in_order(const uint16_t *first, const uint16_t *second) {
  for (; *first && *first == *second; first++) second++;
  return *first <= *second;
}

static bool check_words(const oido_graph *graph, uint32_t units) {
  const oido_graph_header *counts = graph->header;
  for (uint32_t i = 0, length = 0; i < counts->sounds; i++) {
    length = graph->sounds[i] ? length + 1 : 0;
    if (graph->sounds[i] >= units || length > LONGEST_SOUND) return false;
  }
  if (counts->sounds && graph->sounds[counts->sounds - 1]) return false;
  for (uint32_t i = 0; i < counts->words; i++) {
    const oido_spelling *word = &graph->words[i];
    if (word->sound >= counts->sounds || !graph->sounds[word->sound] ||
        word->text >= counts->texts ||
        (i && !in_order(graph->sounds + word[-1].sound, graph->sounds + word->sound))) {
      return false;
    }
  }
  return true;
}

static bool check_state(const oido_graph *graph, const oido_state *state) {
  const oido_graph_header *counts = graph->header;
  uint32_t arcs = (uint32_t)state->word_arcs + state->call_arcs;
  if (state->first_arc > counts->arcs || arcs > counts->arcs - state->first_arc) return false;
  for (uint32_t i = 0; i < arcs; i++) {
    const oido_arc *arc = &graph->arcs[state->first_arc + i];
    bool labelled = i < state->word_arcs
                        ? arc->label < counts->words && (!i || arc[-1].label <= arc->label)
                        : arc->label < counts->calls;
    if (!labelled || arc->next >= counts->states) return false;
  }
  return absent_or_below(state->ending, counts->endings);
}

static bool check_graph(const oido_graph *graph, uint32_t units) {
  const oido_graph_header *counts = graph->header;
  for (uint32_t i = 0; i < counts->states; i++) {
    if (!check_state(graph, &graph->states[i])) return false;
  }
  for (uint32_t i = 0; i < counts->calls; i++) {
    if (!absent_or_below(graph->calls[i].start, counts->states)) return false;
  }
  for (uint32_t i = 0; i < counts->endings; i++) {
    if (!absent_or_below(graph->endings[i].text, counts->texts)) return false;
  }
  return counts->states && counts->states <= MOST_STATES &&
         absent_or_below(counts->names, counts->states) && check_words(graph, units);
}

oido_status oido_grammar_open(oido_grammar *grammar, const oido_model *model, const void *data,
                              size_t size) {
  oido_status status = oido_check_prefix(data, size, OIDO_GRAMMAR_MAGIC, sizeof(uint32_t));
  if (status != OIDO_OK) return status;
  const oido_prefix *prefix = data;
  *grammar = (oido_grammar){data, prefix->size, prefix->hash};
  oido_graph graph;
  if (!oido_read_graph(grammar, &graph)) return OIDO_INVALID;
  if (graph.header->units_hash != model->units_hash) return OIDO_OTHER_UNITS;
  oido_contents contents;
  oido_read_contents(model, &contents);
  // A subword model's grammar spells its words in bytes.
  uint32_t units = contents.vocabulary.state_count ? contents.units : UINT8_MAX + 1;
  return check_graph(&graph, units) ? OIDO_OK : OIDO_INVALID;
}
