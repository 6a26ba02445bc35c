#include "worker.h"

#include <utility>

#include "esphome/core/application.h"
#include "esphome/core/hal.h"

namespace esphome::oido {

bool Worker::start() {
  return port::start_task([](void *worker) { static_cast<Worker *>(worker)->run_(); }, this);
}

void Worker::post(Job job) {
  LockGuard guard(this->lock_);
  this->jobs_.push_back(std::move(job));
  port::wake_task();
}

void Worker::run_sequels() {
  std::list<Sequel> sequels;
  {
    LockGuard guard(this->lock_);
    sequels.swap(this->sequels_);
  }
  for (const Sequel &sequel : sequels) {
    sequel();
  }
}

void Worker::recognize(std::shared_ptr<Turn> turn, std::shared_ptr<Engine> engine) {
  LockGuard guard(this->lock_);
  this->turn_ = std::move(turn);
  this->engine_ = std::move(engine);
  this->turn_is_new_ = true;
  port::wake_task();
}

void Worker::run_() {
  while (true) {
    if (!this->run_job_() && !this->advance_turn_()) {
      this->asleep_ = true;
      port::sleep_task();
      this->asleep_ = false;
    }
  }
}

bool Worker::run_job_() {
  Job job;
  {
    LockGuard guard(this->lock_);
    if (this->jobs_.empty()) {
      return false;
    }
    job = std::move(this->jobs_.front());
    this->jobs_.pop_front();
  }
  Sequel sequel = job();
  LockGuard guard(this->lock_);
  this->sequels_.push_back(std::move(sequel));
  App.wake_loop_threadsafe();
  return true;
}

/// Feeds one piece of audio. False if there is nothing to do.
bool Worker::feed_(Turn &turn, oido_engine *engine) {
  // The head is read first: if the turn is still open after that, all of it belongs to the turn.
  const uint32_t head = turn.audio->head();
  const bool closed = turn.closed;
  const uint32_t position = turn.position;
  const uint32_t waiting = (closed ? turn.last_sample : head) - position;
  if (waiting == 0 && !closed) {
    return false;
  }

  const uint32_t began_us = micros();
  if (waiting == 0) {
    oido_finish(engine);
  } else {
    // A copy, because the ring may come round many times while a slow model has the last piece.
    const auto piece =
        std::span(this->piece_).first(std::min<size_t>(waiting, this->piece_.size()));
    turn.audio->read(position, piece);
    turn.audio_lost = !turn.audio->has(position);
    if (!turn.audio_lost) {
      turn.position += oido_feed(engine, this->piece_.data(), piece.size());
    }
  }
  const oido_phase phase = turn.audio_lost ? OIDO_DONE : oido_get_phase(engine);
  if (phase != OIDO_DONE) {
    turn.work = 0;
  }
  if (phase == OIDO_SPEECH) {
    const char *partial = oido_get_partial(engine);
    LockGuard guard(turn.partial_lock);
    turn.partial = partial;
  } else if (phase == OIDO_DONE && !turn.audio_lost) {
    turn.result = *oido_get_result(engine);
  }
  turn.busy_us += micros() - began_us;
  if (turn.phase.exchange(phase) != phase) {
    App.wake_loop_threadsafe();
  }
  return true;
}

/// Called from within the engine. False drops the work, for a new turn, a mute or an update.
bool Worker::on_progress_(uint32_t per_cent) {
  // ESPHome's loop shares the core by time slices. The idle task doesn't, and firmware may have the
  // task watchdog check it.
  constexpr uint32_t REST_EVERY_MS = 500;
  if (millis() - this->rested_at_ms_ >= REST_EVERY_MS) {
    port::rest_task();
    this->rested_at_ms_ = millis();
  }
  LockGuard guard(this->lock_);
  if (this->turn_is_new_) {
    return false;
  }
  if (this->turn_->work.exchange(std::clamp<uint32_t>(per_cent, 1, 100)) == 0) {
    App.wake_loop_threadsafe();
  }
  return true;
}

bool Worker::advance_turn_() {
  std::shared_ptr<Turn> turn;
  std::shared_ptr<Engine> engine;
  bool is_new;
  {
    LockGuard guard(this->lock_);
    turn = this->turn_;
    engine = this->engine_;
    is_new = std::exchange(this->turn_is_new_, false);
  }
  if (!turn || turn->phase == OIDO_DONE) {
    return false;
  }
  if (is_new) {
    oido_set_language(engine->handle, turn->language.empty() ? nullptr : turn->language.c_str());
    const auto on_progress = [](void *worker, uint32_t per_cent) {
      return static_cast<Worker *>(worker)->on_progress_(per_cent);
    };
    oido_set_progress(engine->handle, on_progress, this);
    oido_start(engine->handle, turn->grammar ? &turn->grammar->handle : nullptr, turn->mode);
  }
  return this->feed_(*turn, engine->handle);
}

}  // namespace esphome::oido
