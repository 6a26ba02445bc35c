#include "recognizer.h"

#include "esphome/core/hal.h"
#include "esphome/core/log.h"

namespace esphome::oido {

static const char *const TAG = "oido";

// 8 s: a model that is slower than real time falls this far behind only on a long sentence.
static constexpr uint32_t MICROPHONE_SAMPLES = 1 << 17;
// A microphone that shares its bus with a speaker can take a few tries, a second apart, to start.
static constexpr uint32_t AUDIO_TIMEOUT_MS = 8000;

void Recognizer::setup() {
  if (!this->worker_.start()) {
    this->store_.disable("there is no memory for its task");
  } else if (this->has_microphone() && !this->microphone_audio_.allocate(MICROPHONE_SAMPLES)) {
    this->store_.disable("there is no PSRAM; check that the board has 8 MB of octal PSRAM");
  } else {
    this->store_.setup();
#ifdef USE_MICROPHONE
    if (this->source_) {
      this->source_->add_data_callback([this](const microphone::AudioCapture &capture) {
        this->microphone_audio_.write(capture.data);
        port::wake_task();
      });
    }
#endif
  }
#ifdef USE_OTA_STATE_LISTENER
  ota::get_global_ota_callback()->add_global_state_listener(this);
#endif
}

void Recognizer::dump_config() {
  ESP_LOGCONFIG(TAG, "Oído:");
  this->store_.dump_config();
}

void Recognizer::loop() {
  this->worker_.run_sequels();
  if (this->turn_) {
    this->watch_turn_();
  }
  const bool hearing_words = this->turn_ && this->turn_->phase != OIDO_WAITING;
  if (!this->is_busy() && !hearing_words && !this->updating_) {
    this->store_.save_when_due();
  }
  this->tend_microphone_();
  if (this->store_.engine()) {
    this->status_clear_warning();
  } else {
    this->status_set_warning(this->store_.problem());
  }
}

Fault Recognizer::obstacle(Purpose purpose) const {
  if (!this->store_.engine()) {
    return Fault::NO_MODEL;
  }
  if (this->is_muted()) {
    return Fault::MUTED;
  }
  return this->updating_ || (this->turn_ && this->turn_->purpose >= purpose) ? Fault::BUSY
                                                                             : Fault::NONE;
}

std::shared_ptr<Turn> Recognizer::begin(Purpose purpose, oido_mode mode,
                                        std::shared_ptr<const Grammar> grammar,
                                        const AudioRing &audio, const std::string &language,
                                        uint32_t past_samples) {
  auto turn = std::make_shared<Turn>();
  turn->purpose = purpose;
  turn->mode = mode;
  turn->language = language;
  turn->grammar = std::move(grammar);
  turn->audio = &audio;
  turn->position = turn->first_sample = audio.head() - past_samples;
  turn->fault = this->obstacle(purpose);
  turn->over = turn->fault != Fault::NONE;
  if (!turn->over) {
    this->end_current(Fault::BUSY);
    this->turn_ = turn;
    this->fed_at_ms_ = millis();
    this->worker_.recognize(turn, this->store_.engine());
  }
  return turn;
}

std::shared_ptr<Turn> Recognizer::listen(Purpose purpose, oido_mode mode,
                                         std::shared_ptr<const Grammar> grammar,
                                         const std::string &language, uint32_t past_samples) {
  const AudioRing &audio = this->microphone_audio_;
  const uint32_t kept = std::min(audio.head() - this->unbroken_from_, audio.capacity() / 2);
  auto turn =
      this->begin(purpose, mode, std::move(grammar), audio, language, std::min(past_samples, kept));
  this->tend_microphone_();
  return turn;
}

void Recognizer::end(std::shared_ptr<Turn> turn, Fault fault) {
  if (!turn || turn != this->turn_) {
    return;
  }
  this->worker_.recognize(nullptr, nullptr);
  this->turn_ = nullptr;
  turn->fault = fault;
  turn->over = true;
}

void Recognizer::watch_turn_() {
  const std::shared_ptr<Turn> turn = this->turn_;
  const uint32_t head = turn->audio->head();
  if (head != this->fed_head_ || head != turn->position || turn->closed) {
    this->fed_head_ = head;
    this->fed_at_ms_ = millis();
  }
  if (this->is_muted()) {
    this->end(turn, Fault::MUTED);
  } else if (turn->phase == OIDO_DONE) {
    this->end(turn, turn->audio_lost ? Fault::AUDIO_LOST : Fault::NONE);
    this->measure_(*turn);
  } else if (millis() - this->fed_at_ms_ > AUDIO_TIMEOUT_MS) {
    this->end(turn, Fault::TIMED_OUT);
  }
}

void Recognizer::measure_(Turn &turn) {
  const oido_result &result = turn.result;
  if (turn.fault != Fault::NONE || result.reason == OIDO_NO_SPEECH) {
    return;
  }
  const bool live = turn.audio == &this->microphone_audio_;
  if (live) {
    const uint32_t since_last_word = turn.audio->head() - turn.first_sample - result.speech_end;
    turn.latency_ms = std::min<uint32_t>(since_last_word / SAMPLES_PER_MS, UINT16_MAX);
  }
#ifdef USE_SENSOR
  if (live && this->latency_sensor_) {
    this->latency_sensor_->publish_state(turn.latency_ms);
  }
  if (result.encoded_samples > 0 && this->real_time_factor_sensor_) {
    this->real_time_factor_sensor_->publish_state(turn.busy_us * 1e-6f * OIDO_SAMPLE_RATE /
                                                  result.encoded_samples);
  }
#endif
}

#ifdef USE_OTA_STATE_LISTENER
void Recognizer::on_ota_global_state(ota::OTAState state, float, uint8_t, ota::OTAComponent *) {
  // Several times what the network takes for one chunk, and well within the watchdog's 5 s.
  constexpr uint32_t PARK_TIMEOUT_MS = 2000;
  this->updating_ = state != ota::OTA_ERROR && state != ota::OTA_ABORT;
  if (state == ota::OTA_STARTED) {
    this->end_current(Fault::BUSY);
    for (uint32_t ms = 0; ms < PARK_TIMEOUT_MS && !this->worker_.is_asleep(); ms++) {
      delay(1);
    }
  }
}
#endif

#ifdef USE_MICROPHONE
void Recognizer::set_microphone(microphone::Microphone *microphone,
                                microphone::MicrophoneSource *source) {
  this->microphone_ = microphone;
  this->source_ = source;
  this->add_mute(microphone);
}

bool Recognizer::has_microphone() const { return this->microphone_ != nullptr; }

bool Recognizer::is_muted() const {
  return std::ranges::any_of(this->mutes_, &microphone::Microphone::get_mute_state);
}

void Recognizer::tend_microphone_() {
  // Long enough to carry the microphone from one turn of continuous listening to the next.
  constexpr uint32_t LINGER_MS = 100;
  if (!this->microphone_) {
    return;
  }
  if (!this->microphone_->is_running()) {
    this->unbroken_from_ = this->microphone_audio_.head();
  }
  if (this->hears_room()) {
    this->wanted_at_ms_ = millis();
    if (!this->holding_microphone_) {
      this->holding_microphone_ = true;
      this->microphone_->start();
    }
  } else if (this->holding_microphone_ && millis() - this->wanted_at_ms_ > LINGER_MS &&
             !this->microphone_->is_stopped()) {
    // An I2S microphone ignores a stop() that comes before it has started, and then stays on.
    this->holding_microphone_ = false;
    this->microphone_->stop();
  }
}
#else
bool Recognizer::has_microphone() const { return false; }
bool Recognizer::is_muted() const { return false; }
void Recognizer::tend_microphone_() {}
#endif

}  // namespace esphome::oido
