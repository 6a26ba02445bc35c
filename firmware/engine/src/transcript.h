// Text that grows by a piece at a time. A piece that begins a word begins with a space.
#ifndef OIDO_TRANSCRIPT_H
#define OIDO_TRANSCRIPT_H

#include "base.h"
#include "oido.h"

// All zeros is empty.
typedef struct {
  uint16_t length;
  bool spaced;  // a space is owed before the next letter
  bool full;    // a piece didn't fit, so it and all later ones were left out
  char text[OIDO_TEXT_BYTES];
} oido_transcript;

// Spaces come out single, and only between words. Returns false once it is full.
bool oido_transcript_add(oido_transcript *transcript, const char *piece);

#endif
