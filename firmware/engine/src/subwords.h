// A subword model's records after the encoder, read in place. docs/decoders.md specifies them.
#ifndef OIDO_SUBWORDS_H
#define OIDO_SUBWORDS_H

#include "matrix.h"
#include "pieces.h"
#include "shortlist.h"

#define OIDO_MAX_BEAMS 8u

typedef struct {
  const float *scales;  // [piece]
  const int8_t *codes;  // [piece][width]
  uint32_t width;
} oido_embedding;

// One recurrent layer that reads pieces. Row 0 of its embedding begins a sentence.
typedef struct {
  oido_embedding embedding;
  oido_matrix input;
  oido_matrix recurrent;
  oido_matrix output;
} oido_cell;

typedef struct {
  float weight;  // of the language model's log-probabilities
  float bonus;   // for each piece
} oido_fusion;

typedef struct {
  oido_pieces pieces;  // none in a phoneme model
  uint32_t width;      // of the encoder's frames
  oido_matrix head;    // gives the logits
  oido_cell cell;      // the language model's GRU or the transducer's LSTM
  // With a language model:
  uint32_t beams;
  uint32_t candidates;
  const oido_fusion *fusion;
  // In a transducer:
  uint32_t most_per_frame;
  oido_matrix from_encoder;
} oido_subwords;

// Each reads one record's payload, the pieces' first. `subwords` begins as zeros.
void oido_read_ctc(oido_reader *reader, const uint32_t *values, oido_subwords *subwords);
void oido_read_language_model(oido_reader *reader, const uint32_t *values, oido_subwords *subwords);
void oido_read_transducer(oido_reader *reader, const uint32_t *values, oido_subwords *subwords);

#endif
