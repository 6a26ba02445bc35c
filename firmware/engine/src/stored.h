// What models and grammars have in common: the prefix, and reading within bounds.
#ifndef OIDO_STORED_H
#define OIDO_STORED_H

#include "base.h"
#include "oido.h"

#define OIDO_MODEL_MAGIC "OIDO"
#define OIDO_GRAMMAR_MAGIC "OIDG"

typedef struct {
  char magic[4];
  uint32_t version;
  uint32_t size;
  uint32_t hash;
} oido_prefix;

oido_status oido_check_prefix(const void *data, size_t size, const char *magic, uint32_t alignment);

typedef struct {
  const uint8_t *next;
  uint32_t left;
  uint32_t alignment;  // each array is padded to a multiple of this
  bool failed;         // once set, it stays set
} oido_reader;

// The next `count` items. If they aren't there it fails, and the result must not be read.
const void *oido_read(oido_reader *reader, uint32_t count, uint32_t item_bytes);

// As oido_read(), for bytes that must end with a zero.
const char *oido_read_texts(oido_reader *reader, uint32_t bytes);

// Fails unless `holds`. Returns whether all has gone well so far.
static inline bool oido_require(oido_reader *reader, bool holds) {
  reader->failed |= !holds;
  return !reader->failed;
}

#endif
