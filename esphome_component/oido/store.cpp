#include "store.h"

#include <cinttypes>
#include <utility>

#include "esphome/core/application.h"
#include "esphome/core/hal.h"
#include "esphome/core/log.h"

namespace esphome::oido {

static const char *const TAG = "oido";

// Left for components that allocate while they run: above all, a media player's buffers.
static constexpr size_t SPARE_PSRAM_BYTES = 1536 * 1024;
// The delay before a save doubles up to this. At one save an hour, 100,000 erasures take 11 years.
static constexpr uint32_t LONGEST_SAVE_DELAY_MS = 60 * 60 * 1000;

void Store::setup() {
  this->model_partition_ = port::open_partition("oido_model");
  this->grammar_partition_ = port::open_partition("oido_grammar");
  if (this->model_partition_.bytes.empty() || this->grammar_partition_.bytes.empty()) {
    this->disable(
        "the flash has no partitions for Oído, and an update over the air can't add them; "
        "install this firmware once over USB");
    return;
  }
  bool loaded = false;
  this->reload_model([&loaded] { loaded = true; });
  while (!loaded) {
    delay(1);
    App.feed_wdt();
    this->worker_.run_sequels();
  }
}

void Store::disable(const char *problem) {
  ESP_LOGE(TAG, "Can't recognise speech: %s", problem);
  this->problem_ = problem;
  this->engine_ = nullptr;
  this->model_partition_ = this->grammar_partition_ = {};
}

void Store::dump_config() const {
  if (!this->engine_) {
    ESP_LOGE(TAG, "  No model: %s", this->problem_);
    return;
  }
  const Engine &engine = *this->engine_;
  ESP_LOGCONFIG(TAG,
                "  Model: %s (%s), %" PRIu32 " kB, hash %08" PRIx32
                "\n  Memory: %zu kB of SRAM, %zu kB of PSRAM (%zu kB of it weight cache)"
                "\n  Grammar: %08" PRIx32,
                engine.model.name, engine.model.language, engine.model.size / 1000,
                engine.model.hash, engine.fast_size / 1000, engine.large_size / 1000,
                engine.cache_size / 1000, this->home_ ? this->home_->handle.hash : 0);
  const oido_self_test_report &test = engine.self_test;
  ESP_LOGCONFIG(TAG,
                "  Self-test: sums right, digest %08" PRIx32 "\n    Cycles for %" PRIu32
                " ms of audio: front end %" PRIu32 ", network %" PRIu32 ", search %" PRIu32,
                test.digest, test.samples / SAMPLES_PER_MS, test.front_end_cycles,
                test.network_cycles, test.search_cycles);
}

size_t Store::memory_for_model() const {
  const size_t all =
      port::available(port::Heap::LARGE) + (this->engine_ ? this->engine_->large_size : 0);
  return all - std::min(all, this->grammar_partition_.bytes.size());
}

void Store::unload_model() {
  this->engine_ = nullptr;
  this->problem_ = "a model is being installed";
}

void Store::reload_model(std::function<void()> then) {
  this->worker_.post([this, then, home = this->home_] {
    return [use = this->load_(home), then] {
      use();
      then();
    };
  });
}

// Reads only members that are fixed since set-up; the sequel changes the others.
Worker::Sequel Store::load_(const std::shared_ptr<const Grammar> &home) {
  // For the seconds in which there are two grammars, the new one borrows from the spare.
  const size_t spare = SPARE_PSRAM_BYTES + this->grammar_partition_.bytes.size();
  const Loaded<Engine> engine = load_engine(this->model_partition_.bytes, spare);
  if (!engine.value) {
    return [this, engine] {
      ESP_LOGE(TAG, "No usable model: %s", engine.problem);
      this->problem_ = engine.problem;
      this->has_lost_model_ = engine.is_lost;
    };
  }
  const auto grammar = home ? load_grammar(*engine.value, home->bytes(), home->memory)
                            : load_saved_grammar(*engine.value, this->grammar_partition_.bytes);
  const auto local = this->local_bytes_.empty() ? Loaded<const Grammar>{}
                                                : load_grammar(*engine.value, this->local_bytes_);
  return [this, engine, grammar, local, from_flash = !home] {
    this->engine_ = engine.value;
    this->problem_ = "";
    this->has_lost_model_ = false;
    this->home_ = grammar.value;
    this->local_ = local.value;
    if (grammar.problem) {
      ESP_LOGI(TAG, "Waiting for the home's grammar: %s", grammar.problem);
    } else if (from_flash) {
      this->saved_hash_ = grammar.value->handle.hash;
    }
    if (local.problem) {
      ESP_LOGW(TAG, "on_phrase needs Home Assistant until the firmware is built for this model: %s",
               local.problem);
    }
  };
}

void Store::use_grammar(std::shared_ptr<const Grammar> grammar, bool keep) {
  ESP_LOGD(TAG, "Grammar %08" PRIx32 " is in use", grammar->handle.hash);
  if (keep) {
    this->unsaved_ = grammar->handle.hash == this->saved_hash_ ? nullptr : grammar;
    this->changed_at_ms_ = millis();
  }
  this->home_ = std::move(grammar);
}

void Store::save_when_due() {
  // A device with nothing to fall back on doesn't wait.
  const bool replaces = this->saved_hash_ != 0;
  if (!this->unsaved_ || (replaces && millis() - this->changed_at_ms_ < this->save_delay_ms_)) {
    return;
  }
  if (replaces) {
    this->save_delay_ms_ = std::min<uint32_t>(2 * this->save_delay_ms_, LONGEST_SAVE_DELAY_MS);
  }
  this->saved_hash_ = this->unsaved_->handle.hash;
  this->worker_.post([this, grammar = std::exchange(this->unsaved_, nullptr)] {
    const bool saved = port::write_partition(this->grammar_partition_, 0, grammar->bytes());
    return [saved, hash = grammar->handle.hash] {
      if (saved) {
        ESP_LOGD(TAG, "Saved grammar %08" PRIx32, hash);
      } else {
        ESP_LOGW(TAG, "Could not write the grammar to flash; it will be lost at a restart");
      }
    };
  });
}

}  // namespace esphome::oido
