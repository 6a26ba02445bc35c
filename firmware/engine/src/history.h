// The words behind every hypothesis, as lists that share their beginnings.
#ifndef OIDO_HISTORY_H
#define OIDO_HISTORY_H

#include "base.h"

#define OIDO_HISTORY_ENTRIES 4096u

// Entry 0 is the empty list.
typedef struct {
  const char *texts[OIDO_HISTORY_ENTRIES];
  struct {
    uint16_t before : 15;
    uint16_t joined : 1;  // no space comes before its text
  } links[OIDO_HISTORY_ENTRIES];
  uint32_t count;
} oido_history;

// Adds `text` to the list at `*entry`. False if there is no room.
bool oido_history_append(oido_history *history, uint16_t *entry, const char *text);

// Likewise, as the rest of the list's last word.
bool oido_history_join(oido_history *history, uint16_t *entry, const char *text);

// Drops every list but those that begin a marked one. `marks` comes back as each entry's new place.
void oido_history_compact(oido_history *history, uint16_t marks[OIDO_HISTORY_ENTRIES]);

// Joins a list with spaces. False if its last words had to be left out.
bool oido_history_write(const oido_history *history, uint32_t entry, char *out, uint32_t size);

#endif
