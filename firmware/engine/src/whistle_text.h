// From the decoder's logits to text, by taking the likeliest token at each step.
#ifndef OIDO_WHISTLE_TEXT_H
#define OIDO_WHISTLE_TEXT_H

#include "graph.h"
#include "transcript.h"
#include "whistle_network.h"

typedef struct {
  const oido_graph *names;  // or NULL
  uint32_t language;        // among the model's; detected if it is none of them
  char *text;               // OIDO_TEXT_BYTES of valid UTF-8, kept up to date
  uint32_t digest;          // each step's logits are mixed in
  uint32_t confidence;      // the tokens' mean probability, in per cent
  bool cut_short;           // it had more to say than the audio or the text can hold
} whistle_writing;

// After oido_whistle_remember(). Returns false if it was stopped.
bool oido_whistle_write(whistle_network *network, whistle_writing *writing);

// How many of the last tokens only repeat those before them, if that has become a loop; else 0.
uint32_t oido_whistle_looping(const uint16_t *tokens, uint32_t count);

// Copies all but the bytes that aren't part of a whole character, which byte tokens can make.
void oido_whistle_copy_characters(const char *from, char *to);

#endif
