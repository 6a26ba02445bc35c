// A subword model's units: their texts, and a prefix tree of their bytes.
#ifndef OIDO_PIECES_H
#define OIDO_PIECES_H

#include "stored.h"

#define OIDO_MAX_PIECES 2049u  // with the blank, which is piece 0
#define OIDO_MAX_PIECE_NODES 8192u

typedef struct {
  uint16_t text;
  uint16_t node;  // where its text ends in the tree, or 0 if it spells nothing
} oido_piece_entry;

// Node 0 is the root. Siblings lie side by side, in ascending order of their bytes.
typedef struct {
  uint8_t byte;
  uint8_t children;
  uint16_t first_child;
  uint16_t parent;
  uint16_t piece;  // that ends here, or 0
} oido_piece_node;

typedef struct {
  const oido_piece_entry *entries;
  const oido_piece_node *nodes;
  const char *texts;
  uint32_t count;
  uint32_t node_count;
  uint32_t text_bytes;
} oido_pieces;

void oido_read_pieces(oido_reader *reader, const uint32_t counts[3], oido_pieces *pieces);

bool oido_check_pieces(const oido_pieces *pieces);

static inline const char *oido_piece_text(const oido_pieces *pieces, uint32_t piece) {
  return pieces->texts + pieces->entries[piece].text;
}

#endif
