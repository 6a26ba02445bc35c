#include "listener.h"

#include <strings.h>

#include <cinttypes>
#include <utility>

#include "esphome/core/hal.h"
#include "esphome/core/log.h"

namespace esphome::oido {

static const char *const TAG = "oido";

// In the order of oido_reason.
static const char *const REASONS[] = {"accepted", "no_speech", "no_grammar",
                                      "no_match", "ambiguous", "too_long"};
// For a speaker's own buffer and the room's echo.
static constexpr uint32_t PLAYBACK_TAIL_MS = 500;
// A turn that gave up waiting may have had the start of a word in audio it had not yet decoded.
static constexpr uint32_t OVERLAP_SAMPLES = 1000 * SAMPLES_PER_MS;

void Listener::start(const std::string &wake_word, bool silence_detection) {
  const bool connected = this->assistant_ && this->assistant_->is_connected();
  if (this->is_listening() || (connected && this->assistant_->is_in_conversation())) {
    return;
  }
  // A wake word is detected a little after it ends, by when the command may have begun.
  auto turn = this->listen_(connected ? Purpose::ASSISTANT : Purpose::LOCAL,
                            silence_detection ? OIDO_LIVE : OIDO_RECORDING,
                            wake_word.empty() ? 0 : this->pre_roll_samples_);
  // A device that can't listen must not win the wake word from one that can.
  if (connected && !turn->over) {
    this->assistant_->open_run(turn, wake_word);
  }
}

void Listener::finish() {
  if (this->is_listening()) {
    this->turn_->close();
  }
}

void Listener::stop() {
  this->continuous_ = false;
  this->recognizer_.end(this->turn_, Fault::STOPPED);
}

std::shared_ptr<Turn> Listener::listen_(Purpose purpose, oido_mode mode, uint32_t past_samples) {
  // The saved grammar may be older than the firmware, so only the built-in one is sure to have
  // every local phrase.
  const Store &store = this->recognizer_.store();
  auto grammar = store.local();
  if (store.home() && (purpose == Purpose::ASSISTANT || (purpose == Purpose::LOCAL && !grammar))) {
    grammar = store.home();
  }
  // The turn that this one displaces will not be reported.
  if (std::exchange(this->speaking_, false)) {
    this->on_speech_end.call();
  }
  this->shown_.clear();
  this->shown_work_ = 0;
  this->turn_ = this->recognizer_.listen(purpose, mode, grammar, this->language_, past_samples);
  return this->turn_;
}

void Listener::loop() {
  // An automation may start or stop a turn from any trigger, so this holds on to its own.
  const std::shared_ptr<Turn> turn = this->turn_;
  if (turn && turn->over) {
    this->turn_ = nullptr;
    this->report_(*turn);
  } else if (turn) {
    this->follow_(*turn);
  }
  if (this->continuous_) {
    this->continue_listening_(turn.get());
  }
}

void Listener::follow_(Turn &turn) {
  // A model that doesn't stream begins its work when the speaker has finished.
  const int work = turn.work, shown = std::exchange(this->shown_work_, work);
  if (work > 0) {
    if (shown == 0) {
      this->end_speech_(true);
    }
    if (shown != work) {
      this->on_progress.call(work);
    }
    return;
  }
  if (turn.phase != OIDO_SPEECH) {
    return;
  }
  if (!std::exchange(this->speaking_, true)) {
    this->on_speech_start.call();
    if (turn.purpose == Purpose::ASSISTANT) {
      this->assistant_->on_speech_start();
    }
  }
  if (const std::string text = turn.get_partial(); text != this->shown_) {
    this->shown_ = text;
    this->on_partial.call(text);
  }
}

/// `spoke`: whether there was speech, even if its start has not been reported.
void Listener::end_speech_(bool spoke) {
  // A short word can begin and end between two passes of the loop.
  if (spoke && !this->speaking_) {
    this->on_speech_start.call();
  }
  if (std::exchange(this->speaking_, false) || spoke) {
    this->on_speech_end.call();
  }
}

void Listener::report_(Turn &turn) {
  const oido_result &result = turn.result;
  const bool continuous = turn.purpose == Purpose::CONTINUOUS;
  const bool spoke = turn.fault == Fault::NONE && result.reason != OIDO_NO_SPEECH;
  this->end_speech_(spoke && this->shown_work_ == 0);
  if (turn.fault != Fault::NONE) {
    if (!continuous || turn.fault != Fault::BUSY) {
      this->report_fault_(turn.fault);
    }
    return;
  }
  if (continuous && !spoke) {
    return;
  }

  // Continuous listening hears all that is said in the room, which is not for the usual log.
  if (continuous) {
    ESP_LOGV(TAG, "Heard \"%s\": %s", result.heard, REASONS[result.reason]);
  } else {
    ESP_LOGD(TAG, "Heard \"%s\", nearest \"%s\": %s, %" PRIu32 "%%, %u ms after the last word",
             result.heard, result.nearest, REASONS[result.reason], result.confidence,
             turn.latency_ms);
  }
#ifdef USE_TEXT_SENSOR
  // Home Assistant would keep the room's talk in its history.
  const bool is_for_device = !continuous || result.kind == OIDO_COMMAND;
  if (this->result_text_sensor_ && result.kind != OIDO_NONE && is_for_device) {
    // Home Assistant refuses a state of more than 255 characters.
    const std::string_view text = result.text;
    const size_t size = text.size() <= 255 ? text.size() : text.rfind(' ', 255);
    this->result_text_sensor_->publish_state(std::string(text.substr(0, size)));
  }
#endif
  if (result.kind == OIDO_COMMAND) {
    turn.handled = this->run_phrase_(result.text);
    if (!turn.handled) {
      this->on_command.call(result.text);
    }
  } else if (result.kind == OIDO_FREE) {
    this->on_free_text.call(result.text);
  }
  if (result.kind != OIDO_COMMAND && !continuous) {
    this->on_rejection.call(REASONS[result.reason], result.heard);
  }
}

void Listener::report_fault_(Fault fault) {
  const auto fail = [this](const char *code, const char *message) {
    ESP_LOGW(TAG, "Not recognised: %s", message);
    this->on_error.call(code, message);
  };
  switch (fault) {
    case Fault::NO_MODEL:
      return fail("no_model", this->recognizer_.store().problem());
    case Fault::BUSY:
      return fail("busy", "the device is being updated");
    case Fault::AUDIO_LOST:
      return fail("audio_lost", "recognition fell too far behind; use a faster model");
    case Fault::TIMED_OUT:
      return fail("timed_out", "the microphone gives no audio; check its pins and settings");
    default:  // what the user asked for is no error
      return;
  }
}

bool Listener::run_phrase_(const char *text) {
  // Home Assistant may have the same sentence with other capitals.
  const auto phrase = std::ranges::find_if(
      this->phrases_, [text](const Phrase &each) { return strcasecmp(each.sentence, text) == 0; });
  if (phrase == this->phrases_.end()) {
    return false;
  }
  phrase->trigger->trigger(phrase->sentence);
  return true;
}

std::string Listener::sentences() const {
  std::string list;
  for (const Phrase &phrase : this->phrases_) {
    list.append(list.empty() ? "" : "\n").append(phrase.sentence);
  }
  return list;
}

void Listener::continue_listening_(const Turn *last) {
  if (this->is_playing_()) {
    if (!this->is_listening()) {
      this->recognizer_.end(this->turn_, Fault::STOPPED);
    }
    return;
  }
  if (this->turn_ || this->recognizer_.obstacle(Purpose::CONTINUOUS) != Fault::NONE) {
    return;
  }
  uint32_t past_samples = 0;
  if (last && last->purpose == Purpose::CONTINUOUS && last->fault == Fault::NONE) {
    const oido_result &result = last->result;
    const uint32_t overlap = result.reason == OIDO_NO_SPEECH ? OVERLAP_SAMPLES : 0;
    past_samples = last->audio->head() - last->position + std::min(overlap, result.samples / 2);
  }
  this->listen_(Purpose::CONTINUOUS, OIDO_LIVE, past_samples);
}

bool Listener::is_playing_() {
  bool playing = this->assistant_ && this->assistant_->is_in_conversation();
#ifdef USE_SPEAKER
  playing |= std::ranges::any_of(this->speakers_, &speaker::Speaker::has_buffered_data);
#endif
  if (playing) {
    this->played_at_ms_ = millis();
  }
  return millis() - this->played_at_ms_ < PLAYBACK_TAIL_MS;
}

}  // namespace esphome::oido
