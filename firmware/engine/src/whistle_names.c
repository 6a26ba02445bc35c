#include "whistle_names.h"

// With fewer bytes, most words begin some name in a large home.
#define LEAST_MATCH 3u
// Names are stored up to this many bytes.
#define LONGEST_MATCH 64u

static uint8_t lowered(char letter) {
  return (uint8_t)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

// Below, at or above 0 as the name sorts before, begins with or sorts after `text`.
static int32_t compare(const uint16_t *name, const uint8_t *text, uint32_t length) {
  for (; length && *name == *text; length--) name++, text++;
  return length ? *name - *text : 0;
}

static uint32_t look_up(const oido_graph *names, const uint8_t *text, uint32_t length) {
  uint32_t low = 0, high = names->header->words;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (compare(names->sounds + names->words[middle].sound, text, length) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == names->header->words) return 0;
  const uint16_t *name = names->sounds + names->words[low].sound;
  if (compare(name, text, length)) return 0;
  if (!name[length]) return WHISTLE_IN_NAME | WHISTLE_COMPLETES_NAME;
  return length >= LEAST_MATCH ? WHISTLE_IN_NAME : 0;
}

// An apostrophe counts, for "l'entrée".
static bool parts_words(uint8_t byte) { return byte == ' ' || byte == '\''; }

uint32_t oido_whistle_match_name(const oido_graph *names, const oido_transcript *text,
                                 const char *piece) {
  if (!*piece) return 0;
  uint32_t kept = OIDO_MIN(text->length, LONGEST_MATCH), length = 0;
  uint8_t joined[2 * LONGEST_MATCH];
  for (; length < kept; length++)
    joined[length] = lowered(text->text[text->length - kept + length]);
  if (text->spaced && *piece != ' ') joined[length++] = ' ';
  for (; *piece && length < sizeof joined; piece++) joined[length++] = lowered(*piece);
  for (uint32_t start = 0; start < length; start++) {
    bool begins_word = start ? parts_words(joined[start - 1]) : kept == text->length;
    uint32_t match = begins_word ? look_up(names, joined + start, length - start) : 0;
    if (match) return match | (start < kept ? WHISTLE_CONTINUES_NAME : 0);
  }
  return 0;
}
