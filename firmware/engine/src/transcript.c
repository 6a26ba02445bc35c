#include "transcript.h"

bool oido_transcript_add(oido_transcript *transcript, const char *piece) {
  uint32_t length = transcript->length;
  for (; *piece && !transcript->full; piece++) {
    if (*piece == ' ') {
      transcript->spaced = length;
    } else if (length + transcript->spaced + 1 < OIDO_TEXT_BYTES) {
      if (transcript->spaced) transcript->text[length++] = ' ';
      transcript->text[length++] = *piece;
      transcript->spaced = false;
    } else {
      transcript->full = true;
    }
  }
  if (!transcript->full) transcript->length = (uint16_t)length;
  transcript->text[transcript->length] = 0;
  return !transcript->full;
}
