// Oído: speech to text for the ESP32-S3, and the same bits on any computer.
//
// Nothing here allocates or locks. An engine belongs to one thread at a time, and on the chip all
// belong to the same one, since they share the cache's preloader. Models and grammars are never
// written to, so engines can share them.
#ifndef OIDO_H
#define OIDO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OIDO_SAMPLE_RATE 16000
#define OIDO_TEXT_BYTES 512
// On the chip, every call fits in this much stack. A computer's kernels take 20 KB more.
#define OIDO_STACK_BYTES 4096
// The first bytes of a model or grammar, from which oido_stored_size() reads its length.
#define OIDO_PREFIX_BYTES 16
// The latest version of the model file. Every earlier one opens too.
#define OIDO_MODEL_VERSION 3

typedef enum {
  OIDO_OK,
  OIDO_FOREIGN,      // not this kind of file, or blank flash
  OIDO_NEWER,        // written for a later release
  OIDO_CUT_OFF,      // shorter than it says it is
  OIDO_DAMAGED,      // wrong checksum
  OIDO_INVALID,      // right checksum, impossible contents
  OIDO_MISALIGNED,   // a model must lie at a multiple of 16 bytes, a grammar of 4
  OIDO_OTHER_UNITS,  // the grammar was compiled for a model with other units
  OIDO_NO_MEMORY,
  OIDO_NOT_BUILT_IN,  // a Whistle model, in firmware that was built without Whistle
} oido_status;

// A cause and its cure, to follow the name of the file.
const char *oido_status_message(oido_status status);

// The length that a model or grammar declares, or 0 if `prefix` begins neither.
size_t oido_stored_size(const uint8_t prefix[OIDO_PREFIX_BYTES]);

// The CRC-32 of zlib. Pass 0, or the result for the bytes before these.
uint32_t oido_crc32(uint32_t crc, const void *data, size_t size);

typedef struct {
  const uint8_t *data;
  uint32_t size;
  uint32_t hash;
  uint32_t units_hash;
  const char *name;
  const char *language;    // codes separated by spaces; the first is the default
  const char *units;       // separated by "\n"; the first is the blank, and empty
  const char *licence;     // empty if the file names none
  uint32_t streams;        // if 0, the network runs only in the call that ends a turn
  uint32_t takes_grammar;  // if 0, all of its text is free
  uint32_t takes_names;    // it takes a grammar of names to favour, in place of commands
} oido_model;

// Checks every byte. `size` may exceed the model's own, as a partition's does.
// `data` is used in place, and must outlive `model` and its engines.
oido_status oido_model_open(oido_model *model, const void *data, size_t size);

typedef struct {
  const uint8_t *data;
  uint32_t size;
  uint32_t hash;
} oido_grammar;

// As oido_model_open(), for a grammar to be used with `model`.
oido_status oido_grammar_open(oido_grammar *grammar, const oido_model *model, const void *data,
                              size_t size);

typedef struct {
  uint32_t fast;   // internal SRAM for full speed. With less, `large` needs up to this much more
  uint32_t large;  // PSRAM needed besides
  uint32_t cache;  // further PSRAM that would be put to use, for copies of weights in flash
} oido_memory;

void oido_memory_wanted(const oido_model *model, oido_memory *memory);

typedef struct oido_engine oido_engine;

// The engine lives in the two arenas, at any alignment; to destroy it, free them.
oido_status oido_engine_create(oido_engine **engine, const oido_model *model, void *fast,
                               size_t fast_size, void *large, size_t large_size);

typedef enum {
  OIDO_LIVE,       // a microphone: the turn ends when the speaker has finished, or never began
  OIDO_RECORDING,  // the turn lasts until oido_finish(), or until it is as long as a turn can be
} oido_mode;

// For the turns to come. NULL lets a model of several languages detect it, as at first. False, with
// no change, if the model doesn't know the language.
bool oido_set_language(oido_engine *engine, const char *language);

// The index, among the model's languages, of the one that the last turn was taken to be in.
uint32_t oido_get_language(const oido_engine *engine);

// A model that doesn't stream works for seconds in one call, and calls this at least twice a second
// meanwhile. It must not call the engine. Returning false ends the turn with OIDO_NONE.
typedef bool oido_progress(void *context, uint32_t per_cent);
void oido_set_progress(oido_engine *engine, oido_progress *progress, void *context);

// Begins a turn, dropping any in progress. Without a grammar all text is free.
// The grammar's data must stay in place until the turn is done.
void oido_start(oido_engine *engine, const oido_grammar *grammar, oido_mode mode);

// Takes 16 kHz mono samples in pieces of any size, with the same result however they are cut.
// Returns how many it took, which is less than `count` only if the turn is done.
// Most calls only store features; one that completes a chunk runs the network (about 150 ms on
// the chip with the bundled model, and up to 0.8 s with a converted one; modelled), so keep a
// second of audio buffered in front of it.
size_t oido_feed(oido_engine *engine, const int16_t *samples, size_t count);

// Ends the turn with what has been fed, unless it is done already.
void oido_finish(oido_engine *engine);

typedef enum {
  OIDO_WAITING,  // no words yet
  OIDO_SPEECH,
  OIDO_DONE,
} oido_phase;

oido_phase oido_get_phase(const oido_engine *engine);

// The words so far, for showing and never for acting on. Valid until the engine's next call.
const char *oido_get_partial(oido_engine *engine);

typedef enum { OIDO_NONE, OIDO_COMMAND, OIDO_FREE } oido_kind;

// Why a result is not a command.
typedef enum {
  OIDO_ACCEPTED,
  OIDO_NO_SPEECH,
  OIDO_NO_GRAMMAR,
  OIDO_NO_MATCH,   // no command explains the speech
  OIDO_AMBIGUOUS,  // two different commands explain it about as well
  OIDO_TOO_LONG,   // the speech went on past the longest turn
} oido_reason;

typedef struct {
  uint32_t kind;                  // an oido_kind
  uint32_t reason;                // an oido_reason
  uint32_t confidence;            // per cent
  uint32_t grammar_hash;          // 0 without a grammar
  uint32_t meaning;               // of a command: equal for its paraphrases
  uint32_t samples;               // taken in this turn
  uint32_t speech_end;            // the sample at which the last word ended
  uint32_t encoded_samples;       // those that went through the network
  char text[OIDO_TEXT_BYTES];     // UTF-8, and empty for OIDO_NONE
  char heard[OIDO_TEXT_BYTES];    // by the open search, whatever the kind
  char nearest[OIDO_TEXT_BYTES];  // the best command, even if it was refused
} oido_result;

// Once the turn is done. Valid until the next oido_start().
const oido_result *oido_get_result(const oido_engine *engine);

typedef struct {
  uint32_t sums_right;  // 0 if the vector unit miscounted, as it does when its supply sags
  uint32_t digest;      // of the network's output: for one model, the same on every processor
  uint32_t samples;     // the length of the test signal, to which the cycles below belong
  uint32_t front_end_cycles;
  uint32_t network_cycles;
  uint32_t search_cycles;
} oido_self_test_report;

// Checks the kernels against plain sums, then times a second of a fixed signal. Takes about half
// a second on the chip (modelled), and drops any turn in progress. Computers report 0 cycles.
void oido_self_test(oido_engine *engine, oido_self_test_report *report);

#ifdef __cplusplus
}
#endif

#endif
