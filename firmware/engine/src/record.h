// The records of a model file. docs/model-format.md specifies them.
#ifndef OIDO_RECORD_H
#define OIDO_RECORD_H

#include "stored.h"

typedef enum {
  OIDO_RECORD_INFO = 1,
  OIDO_RECORD_FRONT_END,
  OIDO_RECORD_CURVES,
  OIDO_RECORD_VOCABULARY,
  OIDO_RECORD_THRESHOLDS,
  OIDO_RECORD_PIECES,
  OIDO_RECORD_CTC,
  OIDO_RECORD_LANGUAGE_MODEL,
  OIDO_RECORD_TRANSDUCER,
  OIDO_RECORD_CENTRED_FRONT_END,
  OIDO_RECORD_STEM = 16,
  OIDO_RECORD_FEED_FORWARD,
  OIDO_RECORD_ATTENTION,
  OIDO_RECORD_CONVOLUTION,
  OIDO_RECORD_NORM,
  OIDO_RECORD_POOL,
  OIDO_RECORD_PROJECT,
  OIDO_RECORD_SUBSAMPLING,
  OIDO_RECORD_STACK,
  OIDO_RECORD_WHISTLE = 32,
} oido_record_kind;

typedef struct {
  uint32_t kind;
  uint32_t size;
  uint32_t values[6];
} oido_record;

// The record's size must have been checked.
static inline oido_reader oido_payload(const oido_record *record) {
  return (oido_reader){(const uint8_t *)(record + 1), record->size - (uint32_t)sizeof *record,
                       OIDO_ALIGNMENT, false};
}

// Whether all was there, and nothing more.
static inline bool oido_finished(const oido_reader *reader) {
  return !reader->failed && !reader->left;
}

static inline const oido_record *oido_next_record(const oido_record *record) {
  return (const oido_record *)((const uint8_t *)record + record->size);
}

#endif
