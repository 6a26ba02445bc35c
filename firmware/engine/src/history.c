#include "history.h"

bool oido_history_append(oido_history *history, uint16_t *entry, const char *text) {
  if (history->count == OIDO_HISTORY_ENTRIES) return false;
  history->texts[history->count] = text;
  history->links[history->count].before = *entry;
  history->links[history->count].joined = false;
  *entry = (uint16_t)history->count++;
  return true;
}

bool oido_history_join(oido_history *history, uint16_t *entry, const char *text) {
  bool joined = *entry;
  if (!oido_history_append(history, entry, text)) return false;
  history->links[*entry].joined = joined;
  return true;
}

void oido_history_compact(oido_history *history, uint16_t marks[OIDO_HISTORY_ENTRIES]) {
  for (uint32_t entry = history->count - 1; entry; entry--) {
    marks[history->links[entry].before] |= marks[entry];
  }
  uint16_t kept = 1;
  marks[0] = 0;
  for (uint32_t entry = 1; entry < history->count; entry++) {
    if (!marks[entry]) continue;
    history->texts[kept] = history->texts[entry];
    history->links[kept] = history->links[entry];
    history->links[kept].before = marks[history->links[entry].before];
    marks[entry] = kept++;
  }
  history->count = kept;
}

bool oido_history_write(const oido_history *history, uint32_t entry, char *out, uint32_t size) {
  size_t end = 0;
  bool spaced = false;
  for (uint32_t at = entry; at; at = history->links[at].before) {
    size_t length = oido_text_bytes(history->texts[at]);
    if (!length) continue;
    end += length + spaced;
    spaced = !history->links[at].joined;
  }
  bool whole = end < size, ended = false;
  out[0] = 0;
  for (; entry; entry = history->links[entry].before) {
    size_t length = oido_text_bytes(history->texts[entry]);
    if (!length) continue;
    if (end < size) {
      if (!ended) out[end] = 0;
      ended = true;
      memcpy(out + end - length, history->texts[entry], length);
    }
    end -= length;
    if (!end || history->links[entry].joined) continue;
    end--;
    if (ended) out[end] = ' ';
  }
  return whole;
}
