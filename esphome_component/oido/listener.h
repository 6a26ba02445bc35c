#pragma once

#include <string_view>

#include "esphome/core/automation.h"
#include "recognizer.h"

#ifdef USE_SPEAKER
#include "esphome/components/speaker/speaker.h"
#endif
#ifdef USE_TEXT_SENSOR
#include "esphome/components/text_sensor/text_sensor.h"
#endif

namespace esphome::oido {

/// Where results go when Home Assistant is there to take them.
class Assistant {
 public:
  virtual bool is_connected() const = 0;
  virtual bool is_in_conversation() const = 0;
  /// Starts a run whose result will be that of `turn`.
  virtual void open_run(std::shared_ptr<Turn> turn, const std::string &wake_word) = 0;
  virtual void on_speech_start() = 0;
};

/// The device's own turns, as automations see them: actions, triggers and local phrases.
class Listener : public Component {
#ifdef USE_TEXT_SENSOR
  SUB_TEXT_SENSOR(result)
#endif

 public:
  explicit Listener(Recognizer *recognizer) : recognizer_(*recognizer) {}

  void loop() override;
  // Just after the recognizer, so that a result is reported in the pass that finds it.
  float get_setup_priority() const override { return setup_priority::LATE - 1; }

  void set_assistant(Assistant *assistant) { this->assistant_ = assistant; }
  void set_pre_roll(uint32_t ms) { this->pre_roll_samples_ = ms * SAMPLES_PER_MS; }
  void set_language(const char *language) { this->language_ = language; }
  void add_phrase(const char *sentence, Trigger<std::string> *trigger) {
    this->phrases_.push_back({sentence, trigger});
  }
#ifdef USE_SPEAKER
  void add_speaker(speaker::Speaker *speaker) { this->speakers_.push_back(speaker); }
#endif

  void start(const std::string &wake_word = "", bool silence_detection = true);
  void start_continuous() { this->continuous_ = true; }
  /// Ends the turn with what has been said so far.
  void finish();
  /// Drops the turn, and ends continuous listening.
  void stop();
  /// Whether a turn other than one of continuous listening is running.
  bool is_listening() const {
    return this->turn_ && !this->turn_->over && this->turn_->purpose != Purpose::CONTINUOUS;
  }

  /// For a run that the assistant has started by itself.
  std::shared_ptr<Turn> listen_for_assistant() {
    return this->listen_(Purpose::ASSISTANT, OIDO_LIVE, 0);
  }
  bool has_assistant() const { return this->assistant_ != nullptr; }
  /// Separated by newlines.
  std::string sentences() const;
  Recognizer &recognizer() { return this->recognizer_; }

  CallbackManager<void()> on_speech_start, on_speech_end;
  CallbackManager<void(std::string)> on_partial, on_command, on_free_text;
  CallbackManager<void(std::string, std::string)> on_rejection, on_error;
  CallbackManager<void(int)> on_progress;

 protected:
  struct Phrase {
    const char *sentence;
    Trigger<std::string> *trigger;
  };

  std::shared_ptr<Turn> listen_(Purpose purpose, oido_mode mode, uint32_t past_samples);
  void follow_(Turn &turn);
  void end_speech_(bool spoke);
  void report_(Turn &turn);
  void report_fault_(Fault fault);
  bool run_phrase_(const char *text);
  void continue_listening_(const Turn *last);
  bool is_playing_();

  Recognizer &recognizer_;
  Assistant *assistant_{nullptr};
  std::vector<Phrase> phrases_;
#ifdef USE_SPEAKER
  std::vector<speaker::Speaker *> speakers_;
#endif
  uint32_t pre_roll_samples_{0};
  std::string language_;

  std::shared_ptr<Turn> turn_;
  bool speaking_{false};
  std::string shown_;
  int shown_work_{0};
  bool continuous_{false};
  uint32_t played_at_ms_{0};
};

}  // namespace esphome::oido
