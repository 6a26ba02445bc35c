#pragma once

#include <oido.h>

#include <atomic>
#include <memory>
#include <string>

#include "audio_ring.h"
#include "esphome/core/helpers.h"

namespace esphome::oido {

static constexpr uint32_t SAMPLES_PER_MS = OIDO_SAMPLE_RATE / 1000;

/// A model that has been checked, and the engine that runs it.
struct Engine {
  oido_model model;
  oido_engine *handle;
  port::Buffer fast, large;
  size_t fast_size, large_size;
  size_t cache_size;  // the part of `large` that holds copies of weights
  oido_self_test_report self_test;

  bool hears(const std::string &language) const {
    const std::string known = std::string(" ") + this->model.language + " ";
    return language.find(' ') == std::string::npos &&
           known.find(" " + language + " ") != std::string::npos;
  }
};

/// A grammar that has been checked. `memory` is null for one in the firmware.
struct Grammar {
  oido_grammar handle;
  std::shared_ptr<const uint8_t[]> memory;

  std::span<const uint8_t> bytes() const { return {this->handle.data, this->handle.size}; }
};

/// Why a turn has no result. The values are those of the text frame.
enum class Fault : uint8_t { NONE, NO_MODEL, MUTED, BUSY, STOPPED, AUDIO_LOST, TIMED_OUT };

/// Whom a turn is for. Each displaces those before it.
enum class Purpose : uint8_t { CONTINUOUS, CLIENT, LOCAL, ASSISTANT };

/// One utterance. It keeps its grammar alive, so a new grammar never changes a turn in progress.
struct Turn {
  // Fixed before the worker sees the turn.
  Purpose purpose;
  oido_mode mode;
  std::string language;  // empty for the model to find out
  std::shared_ptr<const Grammar> grammar;
  const AudioRing *audio;
  uint32_t first_sample;

  // From the main loop to the worker: the turn ends at `last_sample`, once `closed`.
  uint32_t last_sample;
  std::atomic<bool> closed;

  // From the worker to the main loop. The last three are for reading once the phase is OIDO_DONE.
  std::atomic<uint32_t> position;
  std::atomic<oido_phase> phase;
  std::atomic<uint8_t> work;  // per cent, and 0 until a model that doesn't stream has begun
  Mutex partial_lock;
  std::string partial;
  bool audio_lost;
  uint32_t busy_us;
  oido_result result;

  // The main loop's own.
  bool over;
  Fault fault;
  bool handled;
  uint16_t latency_ms;

  /// Ends the turn after the audio that has arrived.
  void close() {
    if (!this->closed) {
      this->last_sample = this->audio->head();
      this->closed = true;
      port::wake_task();
    }
  }

  std::string get_partial() {
    LockGuard guard(this->partial_lock);
    return this->partial;
  }
};

}  // namespace esphome::oido
