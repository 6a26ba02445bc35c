// The engine's state. engine.c places it in memory, and turn.c moves it through a turn.
#ifndef OIDO_ENGINE_H
#define OIDO_ENGINE_H

#include "activity.h"
#include "decision.h"
#include "encoder.h"

typedef struct {
  oido_mode mode;
  oido_phase phase;
  oido_activity activity;
  uint32_t hop_samples;  // gathered for the next hop
  uint32_t hops;         // gathered for the next chunk
  uint32_t chunk_limit;  // the frames at which that chunk closes
  uint32_t skipped;      // frames of steady sound at the start, which the network never saw
  uint32_t position;     // frames encoded
  uint32_t first_sound;  // the frame of the first unit heard, and the one after the last.
  uint32_t after_sound;  // The latter is 0 until there has been one
  uint32_t digest;
  uint32_t front_end_cycles;
  uint32_t network_cycles;
  uint32_t search_cycles;
  oido_sound sounds[OIDO_MAX_CHUNK_FRAMES];  // of each frame of the chunk
  oido_result result;
  int16_t samples[OIDO_WINDOW];
} oido_turn;

struct oido_engine {
  oido_contents contents;
  oido_encoder encoder;
  oido_graph graph;
  oido_search search;
  oido_decision decision;
  oido_turn turn;
  int8_t *features;  // the stem's history, and then the chunk
  char partial[OIDO_TEXT_BYTES];
};

#endif
