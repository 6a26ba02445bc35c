#include "history.h"

bool oido_history_append(oido_history *history, uint16_t *entry, const char *text) {
  if (history->count == OIDO_HISTORY_ENTRIES) return false;
  history->texts[history->count] = text;
  history->before[history->count] = *entry;
  *entry = (uint16_t)history->count++;
  return true;
}

void oido_history_compact(oido_history *history, uint16_t marks[OIDO_HISTORY_ENTRIES]) {
  for (uint32_t entry = history->count - 1; entry; entry--) {
    marks[history->before[entry]] |= marks[entry];
  }
  uint16_t kept = 1;
  marks[0] = 0;
  for (uint32_t entry = 1; entry < history->count; entry++) {
    if (!marks[entry]) continue;
    history->texts[kept] = history->texts[entry];
    history->before[kept] = marks[history->before[entry]];
    marks[entry] = kept++;
  }
  history->count = kept;
}

// With the space or zero that follows it. An empty text takes no room.
static size_t spaced_length(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length ? length + 1 : 0;
}

bool oido_history_write(const oido_history *history, uint32_t entry, char *out, uint32_t size) {
  size_t end = 0;
  for (uint32_t at = entry; at; at = history->before[at]) end += spaced_length(history->texts[at]);
  bool whole = end <= size;
  char after = out[0] = 0;
  for (; entry; entry = history->before[entry]) {
    size_t length = spaced_length(history->texts[entry]);
    if (length && end <= size) {
      memcpy(out + end - length, history->texts[entry], length);
      out[end - 1] = after;
      after = ' ';
    }
    end -= length;
  }
  return whole;
}
