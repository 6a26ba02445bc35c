// A compiled grammar's tables, read in place. docs/grammar-format.md specifies them.
#ifndef OIDO_GRAPH_H
#define OIDO_GRAPH_H

#include "stored.h"

#define OIDO_STATE_SETTLED 1
#define OIDO_ENDING_GUARDED 1
#define OIDO_ENDING_VETO 2
#define OIDO_ENDING_FLAGS 3

typedef struct {
  uint32_t first_arc;
  uint16_t word_arcs;
  uint8_t call_arcs;
  uint8_t flags;
  uint32_t ending;
} oido_state;

typedef struct {
  uint32_t label;
  uint32_t next;
} oido_arc;

typedef struct {
  uint32_t start;
  uint32_t slot;
} oido_call;

typedef struct {
  uint32_t meaning;
  uint32_t text;
  uint16_t cost;
  uint16_t flags;
} oido_ending;

typedef struct {
  uint32_t sound;
  uint32_t text;
} oido_spelling;

typedef struct {
  uint32_t units_hash;
  uint32_t names;
  uint32_t states;
  uint32_t arcs;
  uint32_t calls;
  uint32_t endings;
  uint32_t words;
  uint32_t sounds;
  uint32_t texts;
} oido_graph_header;

typedef struct {
  const oido_graph_header *header;
  const oido_state *states;
  const oido_arc *arcs;
  const oido_call *calls;
  const oido_ending *endings;
  const oido_spelling *words;
  const uint16_t *sounds;
  const char *texts;
} oido_graph;

// False if the tables don't fill the grammar exactly.
bool oido_read_graph(const oido_grammar *grammar, oido_graph *graph);

#endif
