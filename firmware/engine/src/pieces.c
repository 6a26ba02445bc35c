#include "pieces.h"

// The search follows the tree by recursion, and this many levels fit in the stack.
#define DEEPEST 20u

void oido_read_pieces(oido_reader *reader, const uint32_t counts[3], oido_pieces *pieces) {
  pieces->count = counts[0];
  pieces->node_count = counts[1];
  pieces->text_bytes = counts[2];
  oido_require(reader, counts[0] > 1 && counts[0] <= OIDO_MAX_PIECES && counts[1] &&
                           counts[1] <= OIDO_MAX_PIECE_NODES);
  pieces->entries = oido_read(reader, counts[0], sizeof(oido_piece_entry));
  pieces->nodes = oido_read(reader, counts[1], sizeof(oido_piece_node));
  pieces->texts = oido_read_texts(reader, counts[2]);
}

static bool check_node(const oido_pieces *pieces, uint32_t index) {
  const oido_piece_node *node = &pieces->nodes[index];
  uint32_t end = (uint32_t)node->first_child + node->children;
  if (node->piece >= pieces->count || end > pieces->node_count) return false;
  for (uint32_t child = node->first_child; child < end; child++) {
    const oido_piece_node *below = &pieces->nodes[child];
    if (child <= index || below->parent != index || !below->byte) return false;
  }
  for (uint32_t depth = 0; index; depth++, index = pieces->nodes[index].parent) {
    if (depth == DEEPEST || pieces->nodes[index].parent >= index) return false;
  }
  return true;
}

bool oido_check_pieces(const oido_pieces *pieces) {
  for (uint32_t i = 0; i < pieces->count; i++) {
    const oido_piece_entry *entry = &pieces->entries[i];
    if (entry->text >= pieces->text_bytes || entry->node >= pieces->node_count) return false;
  }
  for (uint32_t i = 0; i < pieces->node_count; i++) {
    if (!check_node(pieces, i)) return false;
  }
  return !pieces->nodes[0].parent;
}
