#pragma once

#include "engine_loader.h"
#include "worker.h"

namespace esphome::oido {

/// The model and the grammars in use, and their copies in flash. For the main loop alone.
class Store {
 public:
  explicit Store(Worker &worker) : worker_(worker) {}

  void set_local_phrases(const uint32_t *grammar, size_t bytes) {
    this->local_bytes_ = {reinterpret_cast<const uint8_t *>(grammar), bytes};
  }
  void set_save_delay(uint32_t delay_ms) { this->save_delay_ms_ = delay_ms; }

  /// Blocks while it checks the model, so that the first client already finds it in use.
  void setup();
  /// Gives up recognition until the device restarts.
  void disable(const char *problem);
  void dump_config() const;

  /// Null without a usable model, and then problem() says why.
  const std::shared_ptr<Engine> &engine() const { return this->engine_; }
  const char *problem() const { return this->problem_; }
  /// Whether the flash is blank or damaged, as opposed to holding a model that can't be run.
  bool has_lost_model() const { return this->has_lost_model_; }
  /// Either may be null.
  const std::shared_ptr<const Grammar> &home() const { return this->home_; }
  const std::shared_ptr<const Grammar> &local() const { return this->local_; }

  /// Both are empty if the store is disabled.
  const port::Partition &model_partition() const { return this->model_partition_; }
  const port::Partition &grammar_partition() const { return this->grammar_partition_; }

  /// The most PSRAM that a model could have in place of this one, with room left for a grammar.
  size_t memory_for_model() const;

  /// Lets go of the model, so that its partition can be written.
  void unload_model();
  /// `then` runs once the model is in use, or problem() says why not.
  void reload_model(std::function<void()> then);

  /// For the turns that begin from now on.
  void use_grammar(std::shared_ptr<const Grammar> grammar, bool keep);
  /// Writes flash if a grammar is due to be saved, so call it only between utterances.
  void save_when_due();

 protected:
  Worker::Sequel load_(const std::shared_ptr<const Grammar> &home);

  Worker &worker_;
  port::Partition model_partition_, grammar_partition_;
  std::span<const uint8_t> local_bytes_;

  std::shared_ptr<Engine> engine_;
  const char *problem_{"the device is starting"};
  bool has_lost_model_{false};
  std::shared_ptr<const Grammar> home_, local_, unsaved_;

  uint32_t saved_hash_{0};
  uint32_t changed_at_ms_{0};
  uint32_t save_delay_ms_{0};
};

}  // namespace esphome::oido
