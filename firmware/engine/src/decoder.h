// Takes the encoder's frames to the search. For a subword model, it also scores them and writes the
// free text: by greedy CTC, by prefix search with the language model, or by the transducer.
#ifndef OIDO_DECODER_H
#define OIDO_DECODER_H

#include "decision.h"
#include "prefixes.h"
#include "transducer.h"

typedef struct {
  oido_subwords subwords;  // pointing at the copies of any weights that have been cached
  oido_vocabulary vocabulary;
  const oido_piece *curves;
  uint32_t phonemes;
  uint32_t frame_ms;
  // The frames that have been taken, from the first that hasn't been scored:
  float *frames;
  uint32_t stride;
  uint32_t left;
  uint8_t *scratch;
  // The batch that has been scored:
  uint8_t *shortlists;
  uint32_t batch_frames;
  uint32_t next;        // the frame to be heard
  bool stale;           // the transducer's predictor has moved on since
  uint32_t last;        // the previous frame's likeliest piece
  uint32_t lasting_ms;  // for which the latest piece may go on sounding
  oido_transcript transcript;
  oido_prefixes prefixes;
  oido_predictor predictor;
  uint32_t steps;  // of the language model or the predictor since the start, for benchmarks
} oido_decoder;

// Takes the decoder's own memory, and returns the bytes of scratch that it needs besides.
uint32_t oido_decoder_place(oido_decoder *decoder, const oido_contents *contents,
                            oido_arena *large);

// Copies as many weights as fit, those read most often first. Returns the bytes of all, so with an
// empty arena it only counts.
uint32_t oido_decoder_cache(oido_decoder *decoder, oido_arena *large);

// Forgets what has been heard, but not the frames that have been taken. `graph` may be NULL.
void oido_decoder_start(oido_decoder *decoder, oido_search *search, const oido_graph *graph);

// The frames and the scratch must be left alone until the last frame has been heard.
void oido_decoder_take(oido_decoder *decoder, float *frames, uint32_t stride, uint32_t count,
                       void *scratch);

// Hears the next frame, with its blank made likelier by `blank_nats`.
void oido_decoder_hear(oido_decoder *decoder, oido_search *search, uint32_t blank_nats);

// Whether the last frame may still hold a piece that was marked earlier. A model marks "lights" in
// one frame near its beginning, and a pause after it should be timed from its end.
static inline bool oido_decoder_lingers(const oido_decoder *decoder) { return decoder->lasting_ms; }

// The words so far, for showing. `out` has OIDO_TEXT_BYTES.
void oido_decoder_write_partial(const oido_decoder *decoder, const oido_search *search, char *out);

// As oido_write_result(), with a subword model's own free text.
void oido_decoder_write_result(const oido_decoder *decoder, const oido_search *search,
                               const oido_decision *decision, oido_result *result);

#endif
