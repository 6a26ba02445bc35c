// Each frame is four vectors, the lanes. A layer reads a mixture of them, and its change goes back
// into each while they are mixed among themselves; the frame itself chooses all the shares.
#include "maths.h"
#include "port.h"
#include "whistle_network.h"

#define TERMS (1 + WHISTLE_LANES)
#define SHARE_STRIDE 32u
#define BALANCING_ROUNDS 20u

// Keeps every share of the mixing above zero, so that no row or column can sum to nothing.
#define LEAST_LOGIT -60.0f

// Leaves the new lanes in the scratch rows.
static float *take_in(whistle_network *network, whistle_frame frame, bool first_layer) {
  uint32_t width = network->model.sizes->width;
  float *lanes = network->scratch->rows;
  for (uint32_t lane = 0; lane < WHISTLE_LANES; lane++) {
    if (first_layer) {
      memcpy(lanes + lane * width, frame.x, width * sizeof(float));
    } else {
      oido_whistle_blend(frame.x, frame.update + lane * TERMS, TERMS, lanes + lane * width, width);
    }
  }
  return lanes;
}

// Makes the rows sum to 1, and leaves the result transposed.
static __attribute__((noinline)) void balance(const float *restrict from, float *restrict to) {
  float shares[WHISTLE_LANES];
  UNROLLED(i, WHISTLE_LANES) {
    const float *row = from + i * WHISTLE_LANES;
    shares[i] = oido_reciprocal((row[0] + row[1]) + (row[2] + row[3]));
  }
  UNROLLED(i, WHISTLE_LANES) UNROLLED(j, WHISTLE_LANES) {
    to[j * WHISTLE_LANES + i] = from[i * WHISTLE_LANES + j] * shares[i];
  }
}

// Sinkhorn's method turns logits into a matrix whose rows and columns all sum to about 1.
static __attribute__((noinline)) void make_mixing(float *mixing) {
  for (float *row = mixing; row < mixing + WHISTLE_LANES * WHISTLE_LANES; row += WHISTLE_LANES) {
    float peak = OIDO_MAX(OIDO_MAX(row[0], row[1]), OIDO_MAX(row[2], row[3]));
#pragma GCC unroll 1
    for (uint32_t j = 0; j < WHISTLE_LANES; j++) {
      row[j] = oido_exp(OIDO_MAX(row[j] - peak, LEAST_LOGIT));
    }
  }
  float turned[WHISTLE_LANES * WHISTLE_LANES], *from = mixing, *to = turned;
  for (uint32_t half = 0; half < 2 * BALANCING_ROUNDS; half++) {
    balance(from, to);
    float *next = from;
    from = to, to = next;
  }
}

static void give_out(whistle_network *network, const whistle_lanes *lanes, whistle_frame frame,
                     float *shares) {
  float *in = shares, *out = in + WHISTLE_LANES, *mixing = out + WHISTLE_LANES;
  oido_multiply(shares, lanes->gains, shares, WHISTLE_SHARES);
  oido_add(shares, lanes->offsets, 1, shares, WHISTLE_SHARES);
  whistle_curve(network, OIDO_CURVE_SIGMOID, shares, 2 * WHISTLE_LANES);
  make_mixing(mixing);
  oido_whistle_blend(frame.lanes, in, WHISTLE_LANES, frame.x, network->model.sizes->width);
  // A lane gains the body's result less its input, and that input is a sum of lanes too.
  for (uint32_t i = 0; i < WHISTLE_LANES; i++) {
    float *update = frame.update + i * TERMS, gain = update[0] = 2 * out[i];
    UNROLLED(j, WHISTLE_LANES) update[1 + j] = mixing[i * WHISTLE_LANES + j] - gain * in[j];
  }
}

// The encoder's frames don't fit the cache, so each is fetched while the one before is worked on.
static void preload_next(const whistle_sizes *sizes, float *frames, uint32_t index,
                         uint32_t count) {
  if (index + 1 == count) return;
  whistle_frame next = whistle_frame_at(sizes, frames, index + 1);
  oido_port_preload(next.update,
                    (size_t)(next.x + TERMS * sizes->width - next.update) * sizeof(float));
}

void oido_whistle_enter_lanes(whistle_network *network, const whistle_lanes *lanes,
                              bool first_layer, float *frames, uint32_t count) {
  const whistle_sizes *sizes = network->model.sizes;
  whistle_scratch *scratch = network->scratch;
  uint32_t all = WHISTLE_LANES * sizes->width;
  whistle_input input = {(int8_t *)network->work, scratch->scales, count};
  for (uint32_t i = 0; i < count; i++) {
    preload_next(sizes, frames, i, count);
    whistle_frame frame = whistle_frame_at(sizes, frames, i);
    const float *fresh = take_in(network, frame, first_layer);
    memcpy(frame.lanes, fresh, all * sizeof(float));
    if (i + 1 == count) oido_whistle_look_ahead(&scratch->multiplier, lanes->map.tiles);
    float gain = oido_whistle_unit_gain(oido_whistle_dot(fresh, fresh, all), all);
    oido_whistle_rotate(&scratch->multiplier, fresh, all, gain, &input, i);
  }
  oido_whistle_multiply(&scratch->multiplier, &lanes->map, 0, WHISTLE_SHARES, &input,
                        scratch->heads, SHARE_STRIDE);
  for (uint32_t i = 0; i < count; i++) {
    preload_next(sizes, frames, i, count);
    give_out(network, lanes, whistle_frame_at(sizes, frames, i), scratch->heads + i * SHARE_STRIDE);
  }
}

void oido_whistle_leave_lanes(whistle_network *network, float *frame, const float *gains,
                              float *out) {
  uint32_t width = network->model.sizes->width;
  whistle_frame last = whistle_frame_at(network->model.sizes, frame, 0);
  float means[TERMS] = {0}, *mean = network->scratch->rows;
  for (uint32_t i = 0; i < WHISTLE_LANES * TERMS; i++) {
    means[i % TERMS] += last.update[i] * (1.0f / WHISTLE_LANES);
  }
  oido_whistle_blend(last.x, means, TERMS, mean, width);
  oido_whistle_normalize(gains, mean, out, width);
}
