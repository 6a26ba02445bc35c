#include "whistle_text.h"

#include "whistle_names.h"

// What the likeliest few tokens gain by spelling a name, in nats: more once its word is under way.
#define CANDIDATES 8u
#define WORD_BONUS 1.0f
#define SPELLING_BONUS 2.0f

// A loop is a run of up to eight tokens, four times over. A shorter run must go on for longer:
// people do say "no, no, no, no", and a million has six zeros.
#define LONGEST_RUN 8u
#define LEAST_COPIES 4u
#define LEAST_LOOP 12u

// The start and the language.
#define OPENING_TOKENS 2u

uint32_t oido_whistle_looping(const uint16_t *tokens, uint32_t count) {
  for (uint32_t run = 1; run <= LONGEST_RUN; run++) {
    uint32_t copies = OIDO_MAX(LEAST_COPIES, OIDO_DIVIDE_UP(LEAST_LOOP, run)), same = 0;
    while (run + same < count && tokens[count - 1 - same] == tokens[count - 1 - same - run]) same++;
    if (same >= (copies - 1) * run) return same;
  }
  return 0;
}

// The bytes of the character that begins here, or 0 if none does.
static uint32_t character_bytes(const uint8_t *text) {
  uint8_t lead = text[0];
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  uint32_t bytes = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (uint32_t i = 1; i < bytes; i++) {
    if (text[i] >> 6 != 2) return 0;
  }
  // No long form of a shorter one, no surrogate, and nothing past U+10FFFF.
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  return text[1] >= least && text[1] <= most ? bytes : 0;
}

void oido_whistle_copy_characters(const char *from, char *to) {
  while (*from) {
    uint32_t bytes = character_bytes((const uint8_t *)from);
    from += !bytes;
    while (bytes--) *to++ = *from++;
  }
  *to = 0;
}

static const char *piece(const whistle_network *network, uint32_t token) {
  return network->model.texts + network->model.text_offsets[token];
}

static uint32_t detect_language(whistle_network *network) {
  const uint32_t *tokens = network->model.language_tokens;
  uint32_t first = OIDO_ABSENT, last = 0, best = 0, count = network->model.sizes->languages;
  for (uint32_t i = 0; i < count; i++) {
    first = OIDO_MIN(first, tokens[i]);
    last = OIDO_MAX(last, tokens[i]);
  }
  const float *logits = oido_whistle_logits(network, first, last + 1);
  for (uint32_t i = 1; i < count; i++) {
    if (logits[tokens[i]] > logits[tokens[best]]) best = i;
  }
  return best;
}

// The likeliest first. Returns how many there are.
static uint32_t find_candidates(const float *logits, uint32_t count, uint32_t *candidates) {
  uint32_t found = 0;
  float least = 0;
  for (uint32_t token = 0; token < count; token++) {
    if (!(logits[token] > least) && found == CANDIDATES) continue;
    uint32_t place = found < CANDIDATES ? found++ : CANDIDATES - 1;
    for (; place && logits[token] > logits[candidates[place - 1]]; place--) {
      candidates[place] = candidates[place - 1];
    }
    candidates[place] = token;
    least = logits[candidates[found - 1]];
  }
  return found;
}

typedef struct {
  uint32_t token;
  uint32_t match;
  uint32_t likeliest;  // but for the names
} choice;

static choice choose(const whistle_network *network, const float *logits, const oido_graph *names,
                     const oido_transcript *transcript) {
  uint32_t candidates[CANDIDATES] = {0};
  uint32_t found = find_candidates(logits, network->model.sizes->text_tokens, candidates);
  choice best = {candidates[0], 0, candidates[0]};
  if (!names || best.token == network->model.sizes->end_token) return best;
  float best_score = logits[best.token];
  for (uint32_t i = 0; i < found && logits[candidates[i]] + SPELLING_BONUS > best_score; i++) {
    const char *text = piece(network, candidates[i]);
    uint32_t match = oido_whistle_match_name(names, transcript, text);
    bool spells = match & WHISTLE_CONTINUES_NAME && *text != ' ' && !transcript->spaced;
    float score = logits[candidates[i]] + (spells ? SPELLING_BONUS : WORD_BONUS);
    if (match && score > best_score) {
      best = (choice){candidates[i], match, best.likeliest};
      best_score = score;
    }
  }
  return best;
}

// Spoils the logits.
static float probability(const whistle_network *network, float *logits, uint32_t token) {
  uint32_t count = network->model.sizes->text_tokens;
  for (; count % 4; count++) logits[count] = -1e9f;
  const oido_piece *curve = whistle_pieces(network, OIDO_CURVE_EXP);
  float sum = oido_exponentiate(curve, logits, count);
  return logits[token] * oido_reciprocal(sum);
}

static uint32_t digest_of(uint32_t digest, const float *logits, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) digest = digest * 31 + (uint32_t)oido_bits(logits[i]);
  return digest;
}

// Makes the text of the tokens up to the one that is to be fed next. Returns whether it can go on.
static bool spell_out(const whistle_network *network, oido_transcript *transcript,
                      whistle_writing *writing) {
  const uint16_t *written = network->tokens + OPENING_TOKENS;
  uint32_t count = network->position + 1 - OPENING_TOKENS;
  uint32_t repeated = oido_whistle_looping(written, count);
  memset(transcript, 0, sizeof *transcript);
  for (uint32_t i = 0; i < count - repeated; i++) {
    writing->cut_short = !oido_transcript_add(transcript, piece(network, written[i]));
  }
  oido_whistle_copy_characters(transcript->text, writing->text);
  return !repeated && !writing->cut_short;
}

bool oido_whistle_write(whistle_network *network, whistle_writing *writing) {
  const whistle_sizes *sizes = network->model.sizes;
  oido_whistle_step(network, sizes->start_token, sizes->layers);
  if (writing->language >= sizes->languages) writing->language = detect_language(network);
  uint32_t token = network->model.language_tokens[writing->language], passed_over = OIDO_ABSENT;
  oido_transcript transcript = {0};
  float probabilities = 0;
  for (uint32_t steps = 1; network->advance(network->context); steps++) {
    oido_whistle_step(network, token, sizes->layers);
    float *logits = oido_whistle_logits(network, 0, sizes->text_tokens);
    writing->digest = digest_of(writing->digest, logits, sizes->text_tokens);
    choice next = choose(network, logits, writing->names, &transcript);
    probabilities += probability(network, logits, next.token);
    float mean = probabilities * oido_reciprocal((float)steps);
    writing->confidence = (uint32_t)oido_round(100 * mean, 0, 100);

    // A token that only a name lifted is taken back if that name goes no further. Otherwise a home
    // with an office would turn a doubtful "on" into "off".
    if (passed_over != OIDO_ABSENT && !(next.match & WHISTLE_CONTINUES_NAME)) {
      network->position--;
      next = (choice){passed_over, 0, passed_over};
    }
    token = next.token;
    bool settled = token == next.likeliest || next.match & WHISTLE_COMPLETES_NAME;
    passed_over = settled ? OIDO_ABSENT : next.likeliest;
    if (token == sizes->end_token) return true;
    writing->cut_short = network->position == oido_whistle_most_positions(sizes, network->count);
    if (writing->cut_short) return true;
    network->tokens[network->position] = (uint16_t)token;
    if (!spell_out(network, &transcript, writing)) return true;
  }
  return false;
}
