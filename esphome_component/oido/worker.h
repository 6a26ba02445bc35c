#pragma once

#include <array>
#include <functional>
#include <list>

#include "turn.h"

namespace esphome::oido {

/// The background task. It runs the engine and does all slow work, one thing at a time, so the
/// engine never runs while this component writes flash. Every method is for the main loop.
class Worker {
 public:
  /// Runs in the main loop once its job is done.
  using Sequel = std::function<void()>;
  using Job = std::function<Sequel()>;

  bool start();
  void post(Job job);
  void run_sequels();

  /// Drops the turn in progress, if any, for this one, if any.
  void recognize(std::shared_ptr<Turn> turn, std::shared_ptr<Engine> engine);
  bool is_asleep() const { return this->asleep_; }

 protected:
  [[noreturn]] void run_();
  bool run_job_();
  bool advance_turn_();
  bool feed_(Turn &turn, oido_engine *engine);
  bool on_progress_(uint32_t per_cent);

  Mutex lock_;  // guards the next five
  std::list<Job> jobs_;
  std::list<Sequel> sequels_;
  std::shared_ptr<Turn> turn_;
  std::shared_ptr<Engine> engine_;
  bool turn_is_new_{false};

  std::atomic<bool> asleep_{false};

  uint32_t rested_at_ms_{0};
  // Between pieces the task looks for jobs, and for a turn that has been dropped.
  std::array<int16_t, 80 * SAMPLES_PER_MS> piece_;
};

}  // namespace esphome::oido
