// The engine's state. engine.c places it in memory, and turn.c moves it through a turn.
#ifndef OIDO_ENGINE_H
#define OIDO_ENGINE_H

#include "activity.h"
#include "decoder.h"
#include "encoder.h"
#include "levels.h"

typedef struct {
  oido_mode mode;
  oido_phase phase;
  const oido_graph *graph;  // or NULL
  uint32_t language;        // as the engine's at the start, until one is detected
  oido_activity activity;
  oido_loudness loudness;
  bool begun;            // frames are no longer being skipped
  float previous;        // the last sample
  uint32_t missing;      // samples of the next hop
  uint32_t hops;         // gathered for the next chunk
  uint32_t chunk_limit;  // the frames at which that chunk closes
  uint32_t skipped;      // frames of steady sound at the start, which the network never saw
  uint32_t position;     // frames encoded
  uint32_t first_sound;  // the frame of the first unit heard, and the one after the last.
  uint32_t after_sound;  // The latter is 0 until there has been one
  oido_encoded encoded;  // the latest chunk
  uint32_t digest;
  uint32_t front_end_cycles;
  uint32_t network_cycles;
  uint32_t search_cycles;
  oido_result result;
  _Alignas(OIDO_ALIGNMENT) float samples[OIDO_WINDOW];  // pre-emphasised
} oido_turn;

struct oido_engine {
  oido_contents contents;
  oido_encoder encoder;
  oido_decoder decoder;
  oido_graph graph;
  oido_search search;
  oido_decision decision;
  oido_turn turn;
  void *features;  // of the hops that have been gathered. The stem's history lies before them
  uint32_t hop_bytes;
  oido_sound *sounds;  // of their frames
  const char *languages;
  uint32_t language;  // its index among those, or OIDO_ABSENT to detect it
  char partial[OIDO_TEXT_BYTES];
};

#endif
