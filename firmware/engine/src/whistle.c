// One utterance, from its levels to a result.
#include "maths.h"
#include "port.h"
#include "turn.h"
#include "whistle_state.h"
#include "whistle_text.h"

// The network makes words of steady noise, since its features are normalised. So the loudness of
// the bands that carry speech must vary by more than 5 dB, from the 10th percentile to the 99th.
#define FIRST_SPEECH_BAND 6u
#define SPEECH_BANDS 52u
#define STEPS_PER_NAT 16.0f
#define LEAST_STEPS 18u
// However short the utterance, this many of its loudest hops don't count.
#define CLICK_HOPS 6u
// The loudness of digital silence, which is left out: any sound at all differs from that.
#define SILENT_NATS -12.68f
#define LOUDNESS_STEPS 512u

// The encoder's share of the time on the chip, for ordinary speech.
#define ENCODED_PER_CENT 60u

static bool may_be_speech(const int16_t *levels, uint32_t hops, uint16_t *counts) {
  memset(counts, 0, LOUDNESS_STEPS * sizeof *counts);
  for (uint32_t hop = 0; hop < hops; hop++) {
    const int16_t *band = levels + hop * OIDO_BANDS + FIRST_SPEECH_BAND;
    float energy = 0;
    for (uint32_t n = SPEECH_BANDS; n; n--) energy += oido_exp(*band++ * (1.0f / OIDO_LEVEL_NAT));
    counts[oido_round((oido_log(energy) - SILENT_NATS) * STEPS_PER_NAT, 0, LOUDNESS_STEPS - 1)]++;
  }
  uint32_t sounding = hops - counts[0], between = 0;
  for (uint32_t step = 1, below = 0; step < LOUDNESS_STEPS; step++) {
    below += counts[step];
    between += 10 * below > sounding && sounding - below > OIDO_MAX(sounding / 100, CLICK_HOPS);
  }
  return between > LEAST_STEPS;
}

// The length of the text isn't known, so its share is approached and never quite reached.
static bool advance(void *context) {
  whistle_state *state = context;
  uint32_t done = OIDO_MIN(state->steps_done + 1, state->encoder_steps);
  uint32_t tokens = state->network.position, usual = 1 + state->network.count / 8;
  state->steps_done = done;
  return oido_report_progress(state->encoder,
                              ENCODED_PER_CENT * done / state->encoder_steps +
                                  (100 - ENCODED_PER_CENT) * tokens / (tokens + usual));
}

bool oido_whistle_encode(oido_engine *engine, const int16_t *features, uint32_t hops,
                         uint32_t blocks) {
  whistle_state *state = engine->encoder.whistle;
  whistle_network *network = &state->network;
  uint32_t count = whistle_frames(hops), batches = OIDO_DIVIDE_UP(count, WHISTLE_BATCH);
  state->encoder = &engine->encoder;
  state->steps_done = network->position = 0;
  state->encoder_steps = batches * (3 + 3 * blocks);
  network->advance = advance;
  network->context = state;
  oido_whistle_begin_encoding(state, count);
  bool going = oido_whistle_run_stem(network, features, hops);
  for (uint32_t i = 0; going && i < blocks; i++) going = oido_whistle_run_block(network, i);
  return going;
}

void oido_whistle_run(oido_engine *engine, uint32_t hops, bool cut_short) {
  whistle_state *state = engine->encoder.whistle;
  whistle_network *network = &state->network;
  oido_turn *turn = &engine->turn;
  if (!may_be_speech(engine->features, hops, (uint16_t *)network->work)) return;
  uint32_t began = oido_port_cycles();
  oido_normalize_hops(engine, hops);
  if (!oido_whistle_encode(engine, engine->features, hops, network->model.sizes->blocks)) return;
  oido_whistle_close_encoder(network);
  oido_whistle_begin_decoding(state);
  if (!oido_whistle_remember(network)) return;
  uint32_t encoded = oido_port_cycles();
  whistle_writing writing = {turn->graph, turn->language, engine->partial, turn->digest, 0, false};
  bool finished = oido_whistle_write(network, &writing);
  oido_port_preload(NULL, 0);
  turn->digest = writing.digest;
  turn->network_cycles += encoded - began;
  turn->search_cycles += oido_port_cycles() - encoded;
  if (!finished || !engine->partial[0]) return;

  oido_result *result = &turn->result;
  size_t bytes = oido_text_bytes(engine->partial) + 1;
  turn->language = writing.language;
  memcpy(result->heard, engine->partial, bytes);
  memcpy(result->text, engine->partial, bytes);
  result->kind = OIDO_FREE;
  result->reason = cut_short || writing.cut_short ? OIDO_TOO_LONG : OIDO_NO_GRAMMAR;
  result->confidence = writing.confidence;
  uint32_t quiet = turn->activity.sound.quiet_frames, frames = turn->activity.frames;
  result->speech_end = (frames - OIDO_MIN(quiet, frames)) * OIDO_FRAME_SAMPLES;
}

bool oido_whistle_sums_are_right(oido_engine *engine) {
  whistle_network *network = &((whistle_state *)engine->encoder.whistle)->network;
  whistle_multiplier *multiplier = &network->scratch->multiplier;
  int8_t *noise = (int8_t *)network->work;
  whistle_sum *expected = (whistle_sum *)network->scratch->rows;
  for (uint32_t i = 0; i < (WHISTLE_BATCH + 1) * WHISTLE_GROUP; i++) {
    noise[i] = (int8_t)(oido_mix(oido_mix(0, i), 0) % 255 - 127);
  }
  bool right = true;
  for (uint32_t trial = 0; trial < 4; trial++) {
    const whistle_codebook *book = trial % 2 ? &multiplier->two_bits : &multiplier->four_bits;
    uint32_t frames = trial < 2 ? 1 : WHISTLE_BATCH;
    oido_codebook_sums_plain(book, (uint8_t *)noise, noise, frames, expected);
    oido_codebook_sums(book, (uint8_t *)noise, noise, frames, multiplier->sums);
    for (uint32_t i = 0; i < frames * OIDO_BLOCK_ROWS; i++) {
      right &= (int32_t)expected[i] == (int32_t)multiplier->sums[i];
    }
  }
  return right;
}
