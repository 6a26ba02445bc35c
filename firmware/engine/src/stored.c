#include "stored.h"

const char *oido_status_message(oido_status status) {
  switch (status) {
    case OIDO_OK:
      return "no error";
    case OIDO_FOREIGN:
      return "not in Oído's format";
    case OIDO_NEWER:
      return "made for a later release; update Oído";
    case OIDO_CUT_OFF:
      return "cut off; copy or install it again";
    case OIDO_DAMAGED:
      return "damaged (wrong checksum); copy or install it again";
    case OIDO_INVALID:
      return "has impossible contents; make it again";
    case OIDO_MISALIGNED:
      return "not aligned in memory";
    case OIDO_OTHER_UNITS:
      return "compiled for another model; compile it again";
    case OIDO_NO_MEMORY:
      return "needs more memory than there is";
    case OIDO_NOT_BUILT_IN:
      return "is a Whistle model; build the firmware with it as the model";
  }
  return "unknown error";
}

uint32_t oido_crc32(uint32_t crc, const void *data, size_t size) {
  // The table is linear in its index, so it costs less to build here than to fetch from flash.
  uint32_t table[256] = {0};
  for (uint32_t bit = 128, entry = 1; bit; bit >>= 1) {
    entry = (entry >> 1) ^ (entry & 1 ? 0xEDB88320u : 0);
    for (uint32_t i = 0; i < 256; i += 2 * bit) table[i + bit] = table[i] ^ entry;
  }
  crc = ~crc;
  for (const uint8_t *byte = data; size; size--) crc = table[(crc ^ *byte++) & 255] ^ (crc >> 8);
  return ~crc;
}

static bool begins_with(const uint8_t *data, const char *magic) {
  for (int i = 0; i < 4; i++) {
    if (data[i] != (uint8_t)magic[i]) return false;
  }
  return true;
}

size_t oido_stored_size(const uint8_t bytes[OIDO_PREFIX_BYTES]) {
  oido_prefix prefix;
  memcpy(&prefix, bytes, sizeof prefix);
  bool ours = begins_with(bytes, OIDO_MODEL_MAGIC) || begins_with(bytes, OIDO_GRAMMAR_MAGIC);
  return ours ? prefix.size : 0;
}

oido_status oido_check_prefix(const void *data, size_t size, const char *magic,
                              uint32_t alignment) {
  if (size < 4 || !begins_with(data, magic)) return OIDO_FOREIGN;
  if (size < sizeof(oido_prefix)) return OIDO_CUT_OFF;
  if ((uintptr_t)data % alignment) return OIDO_MISALIGNED;
  const oido_prefix *prefix = data;
  uint32_t latest = begins_with(data, OIDO_MODEL_MAGIC) ? OIDO_MODEL_VERSION : 1;
  if (prefix->version > latest) return OIDO_NEWER;
  if (prefix->version < 1 || prefix->size < sizeof *prefix) return OIDO_INVALID;
  if (prefix->size > size) return OIDO_CUT_OFF;
  uint32_t hash = oido_crc32(0, prefix + 1, prefix->size - sizeof *prefix);
  return hash == prefix->hash ? OIDO_OK : OIDO_DAMAGED;
}

const void *oido_read(oido_reader *reader, uint32_t count, uint32_t item_bytes) {
  const uint8_t *items = reader->next;
  uint32_t room = reader->left - reader->left % reader->alignment;
  if (oido_require(reader, count <= room / item_bytes)) {
    uint32_t bytes = OIDO_ROUND_UP(count * item_bytes, reader->alignment);
    reader->next += bytes;
    reader->left -= bytes;
  }
  return items;
}

const char *oido_read_texts(oido_reader *reader, uint32_t bytes) {
  const char *texts = oido_read(reader, bytes, 1);
  oido_require(reader, !reader->failed && (!bytes || !texts[bytes - 1]));
  return texts;
}
