#include "decoder.h"

// A transducer is often unsure when to emit a piece, though sure that it will. So the search, which
// tells speech from silence, is told that the piece beat the blank by this much.
#define EMITTED_NATS 10

// In unhurried speech.
#define LETTER_MS 70u

// Where things lie in a subword model's scratch, after the batch. The search's own overlaps all but
// `encoded`.
typedef struct {
  uint32_t logits;  // or the language model's floats
  uint32_t gates;
  uint32_t encoded;
  uint32_t end;
} layout;

static bool is_transducer(const oido_decoder *decoder) { return decoder->subwords.most_per_frame; }

static layout lay_out(const oido_subwords *subwords) {
  const oido_cell *cell = &subwords->cell;
  uint32_t widest = OIDO_MAX(OIDO_MAX(subwords->width, subwords->head.columns),
                             OIDO_MAX(cell->input.columns, cell->recurrent.columns));
  uint32_t floats =
      OIDO_MAX(OIDO_BATCH_ROWS * subwords->head.rows, subwords->beams * oido_language_floats(cell));
  layout at = {.logits = oido_batch_bytes(widest)};
  at.gates = at.logits + floats * (uint32_t)sizeof(float);
  floats = subwords->most_per_frame ? oido_transducer_floats(cell) : 0;
  at.encoded =
      OIDO_MAX(at.gates + floats * (uint32_t)sizeof(float),
               OIDO_ROUND_UP((uint32_t)sizeof(oido_search_scratch) + subwords->pieces.node_count,
                             OIDO_ALIGNMENT));
  at.end = at.encoded + OIDO_BATCH_ROWS * subwords->from_encoder.rows * (uint32_t)sizeof(float);
  return at;
}

uint32_t oido_decoder_place(oido_decoder *decoder, const oido_contents *contents,
                            oido_arena *large) {
  const oido_subwords *subwords = &contents->subwords;
  *decoder = (oido_decoder){.subwords = *subwords,
                            .vocabulary = contents->vocabulary,
                            .curves = contents->curves,
                            .phonemes = contents->units,
                            .frame_ms = 40 * contents->frame_step};
  if (!subwords->pieces.count) return sizeof(oido_search_scratch);
  decoder->shortlists =
      oido_arena_take(large, OIDO_BATCH_ROWS * oido_shortlist_bytes(subwords->pieces.count));
  if (subwords->beams) oido_prefixes_place(&decoder->prefixes, subwords, large);
  if (is_transducer(decoder)) oido_predictor_place(&decoder->predictor, &subwords->cell, large);
  return lay_out(subwords).end;
}

uint32_t oido_decoder_cache(oido_decoder *decoder, oido_arena *large) {
  oido_subwords *subwords = &decoder->subwords;
  oido_matrix *matrices[] = {&subwords->head, &subwords->cell.recurrent, &subwords->cell.output,
                             &subwords->cell.input, &subwords->from_encoder};
  uint32_t total = 0;
  for (uint32_t i = 0; i < sizeof matrices / sizeof *matrices; i++) {
    if (!matrices[i]->rows) continue;
    oido_span span = oido_matrix_span(matrices[i]);
    uint32_t bytes = (uint32_t)(span.end - span.start);
    total += bytes;
    if (!oido_arena_fits(large, bytes)) continue;
    matrices[i]->blocks = memcpy(oido_arena_take(large, bytes), span.start, bytes);
  }
  return total;
}

void oido_decoder_start(oido_decoder *decoder, oido_search *search, const oido_graph *graph) {
  const oido_subwords *subwords = &decoder->subwords;
  oido_search_start(search, &decoder->vocabulary, is_transducer(decoder) ? NULL : graph);
  if (subwords->pieces.count) search->pieces = &subwords->pieces;
  memset(&decoder->transcript, 0, sizeof decoder->transcript);
  decoder->last = decoder->lasting_ms = decoder->steps = 0;
  decoder->stale = is_transducer(decoder);
  if (subwords->beams) oido_prefixes_start(&decoder->prefixes, subwords);
  if (is_transducer(decoder)) oido_predictor_start(&decoder->predictor, &subwords->cell);
}

void oido_decoder_take(oido_decoder *decoder, float *frames, uint32_t stride, uint32_t count,
                       void *scratch) {
  decoder->frames = frames;
  decoder->stride = stride;
  decoder->left = count;
  decoder->scratch = scratch;
  decoder->next = decoder->batch_frames = 0;
}

static oido_shortlist *shortlist_of(const oido_decoder *decoder, uint32_t frame) {
  uint32_t bytes = oido_shortlist_bytes(decoder->subwords.pieces.count);
  return (oido_shortlist *)(decoder->shortlists + frame * bytes);
}

static float *floats_at(const oido_decoder *decoder, uint32_t offset) {
  return (float *)(decoder->scratch + offset);
}

static oido_batch *batch_of(const oido_decoder *decoder) { return (oido_batch *)decoder->scratch; }

// `logits` are those of the rest of the batch.
static void make_shortlists(oido_decoder *decoder, float *logits) {
  const oido_subwords *subwords = &decoder->subwords;
  for (uint32_t frame = decoder->next; frame < decoder->batch_frames; frame++) {
    oido_make_shortlist(logits, subwords->pieces.count, shortlist_of(decoder, frame));
    logits += subwords->head.rows;
  }
}

static void begin_batch(oido_decoder *decoder, const layout *at) {
  const oido_subwords *subwords = &decoder->subwords;
  bool transducer = decoder->stale = is_transducer(decoder);
  const oido_matrix *matrix = transducer ? &subwords->from_encoder : &subwords->head;
  float *out = floats_at(decoder, transducer ? at->encoded : at->logits);
  oido_batch *batch = batch_of(decoder);
  decoder->next = 0;
  decoder->batch_frames = OIDO_MIN(decoder->left, OIDO_BATCH_ROWS);
  decoder->left -= decoder->batch_frames;
  oido_batch_begin(batch, matrix);
  for (; batch->count < decoder->batch_frames; decoder->frames += decoder->stride) {
    oido_batch_add(batch, decoder->frames);
  }
  oido_batch_product(batch, matrix, out, matrix->rows, false);
  if (!transducer) make_shortlists(decoder, out);
}

// Most frames emit nothing, so all that remain in the batch are scored at once, and again only
// after one that does.
static void score_again(oido_decoder *decoder, const layout *at) {
  const oido_subwords *subwords = &decoder->subwords;
  float *logits = floats_at(decoder, at->logits);
  decoder->steps += !decoder->predictor.read;
  oido_transducer_score(&decoder->predictor, subwords, decoder->curves,
                        floats_at(decoder, at->encoded) + decoder->next * subwords->head.columns,
                        decoder->batch_frames - decoder->next, logits, batch_of(decoder),
                        floats_at(decoder, at->gates));
  make_shortlists(decoder, logits);
  decoder->stale = false;
}

static void write_piece(oido_decoder *decoder, uint32_t piece) {
  oido_transcript_add(&decoder->transcript, oido_piece_text(&decoder->subwords.pieces, piece));
}

// Leaves a shortlist for the search, of the first piece that was emitted.
static void transduce(oido_decoder *decoder, const layout *at, uint32_t blank_nats) {
  oido_shortlist *shortlist = shortlist_of(decoder, decoder->next);
  uint32_t first = 0;
  for (uint32_t emitted = 0; emitted < decoder->subwords.most_per_frame; emitted++) {
    if (decoder->stale) score_again(decoder, at);
    oido_favour_blank(shortlist, blank_nats);
    uint32_t piece = oido_likeliest(shortlist);
    if (!piece) break;
    write_piece(decoder, piece);
    decoder->predictor.last = piece;
    decoder->predictor.read = false;
    decoder->stale = true;
    if (!first) first = piece;
  }
  shortlist->count = first != 0;
  shortlist->entries[0] = first;
  shortlist->blank_gap = first ? EMITTED_NATS * OIDO_GAP_NAT : 0;
}

static void decode_ctc(oido_decoder *decoder, const layout *at, uint32_t blank_nats) {
  oido_shortlist *shortlist = shortlist_of(decoder, decoder->next);
  oido_favour_blank(shortlist, blank_nats);
  if (decoder->subwords.beams) {
    decoder->steps +=
        oido_prefixes_frame(&decoder->prefixes, &decoder->subwords, decoder->curves, shortlist,
                            batch_of(decoder), floats_at(decoder, at->logits));
    return;
  }
  uint32_t piece = oido_likeliest(shortlist);
  if (piece && piece != decoder->last) write_piece(decoder, piece);
  decoder->last = piece;
}

static void time_piece(oido_decoder *decoder, uint32_t piece) {
  decoder->lasting_ms -= OIDO_MIN(decoder->lasting_ms, decoder->frame_ms);
  if (!piece) return;
  decoder->lasting_ms = 0;
  for (const char *text = oido_piece_text(&decoder->subwords.pieces, piece); *text; text++) {
    if (*text != ' ') decoder->lasting_ms += LETTER_MS;
  }
}

void oido_decoder_hear(oido_decoder *decoder, oido_search *search, uint32_t blank_nats) {
  oido_search_scratch *scratch = (oido_search_scratch *)decoder->scratch;
  if (!search->pieces) {
    float *logits = decoder->frames + decoder->next++ * decoder->stride;
    logits[0] += (float)blank_nats;
    oido_search_frame(search, logits, decoder->phonemes, scratch);
    return;
  }
  layout at = lay_out(&decoder->subwords);
  if (decoder->next == decoder->batch_frames) begin_batch(decoder, &at);
  (is_transducer(decoder) ? transduce : decode_ctc)(decoder, &at, blank_nats);
  const oido_shortlist *shortlist = shortlist_of(decoder, decoder->next++);
  time_piece(decoder, oido_likeliest(shortlist));
  oido_search_pieces(search, shortlist, scratch, (uint8_t *)(scratch + 1));
}

static const char *free_text(const oido_decoder *decoder) {
  return decoder->subwords.beams ? decoder->prefixes.beam[0].spelled->transcript.text
                                 : decoder->transcript.text;
}

void oido_decoder_write_partial(const oido_decoder *decoder, const oido_search *search, char *out) {
  if (search->pieces) {
    memcpy(out, free_text(decoder), OIDO_TEXT_BYTES);
  } else {
    oido_history_write(&search->history, oido_leader(search)->history, out, OIDO_TEXT_BYTES);
  }
}

void oido_decoder_write_result(const oido_decoder *decoder, const oido_search *search,
                               const oido_decision *decision, oido_result *result) {
  if (!search->pieces) {
    oido_write_result(search, decision, result);
    return;
  }
  oido_decision amended = *decision;
  const char *text = free_text(decoder);
  if (!*text && amended.reason != OIDO_ACCEPTED) amended.reason = OIDO_NO_SPEECH;
  oido_write_result(search, &amended, result);
  if (amended.reason != OIDO_NO_SPEECH) memcpy(result->heard, text, OIDO_TEXT_BYTES);
  if (result->kind == OIDO_FREE) memcpy(result->text, text, OIDO_TEXT_BYTES);
}
