#pragma once

#include <vector>

#include "esphome/core/component.h"
#include "esphome/core/defines.h"
#include "store.h"

#ifdef USE_MICROPHONE
#include "esphome/components/microphone/microphone_source.h"
#endif
#ifdef USE_OTA_STATE_LISTENER
#include "esphome/components/ota/ota_backend.h"
#endif
#ifdef USE_SENSOR
#include "esphome/components/sensor/sensor.h"
#endif

namespace esphome::oido {

/// Gives the engine and the microphone to one turn at a time. For the main loop alone.
class Recognizer : public Component
#ifdef USE_OTA_STATE_LISTENER
    ,
                   public ota::OTAGlobalStateListener
#endif
{
#ifdef USE_SENSOR
  SUB_SENSOR(latency)
  SUB_SENSOR(real_time_factor)
#endif

 public:
  void setup() override;
  void loop() override;
  void dump_config() override;
  // The weight cache takes the PSRAM that the other components have left.
  float get_setup_priority() const override { return setup_priority::LATE; }

#ifdef USE_MICROPHONE
  /// `source` is passive, so it also hears what the wake word engine hears.
  void set_microphone(microphone::Microphone *microphone, microphone::MicrophoneSource *source);
  /// Muting any of these stops recognition.
  void add_mute(microphone::Microphone *microphone) { this->mutes_.push_back(microphone); }
#endif
#ifdef USE_OTA_STATE_LISTENER
  void on_ota_global_state(ota::OTAState state, float progress, uint8_t error,
                           ota::OTAComponent *component) override;
#endif

  Worker &worker() { return this->worker_; }
  Store &store() { return this->store_; }
  bool has_microphone() const;
  bool is_muted() const;
  /// Whether a turn is running, other than one of continuous listening.
  bool is_busy() const { return this->turn_ && this->turn_->purpose != Purpose::CONTINUOUS; }
  /// Whether the microphone is being recognised, for whatever purpose.
  bool hears_room() const { return this->turn_ && this->turn_->audio == &this->microphone_audio_; }
  /// What keeps a turn for `purpose` from beginning now.
  Fault obstacle(Purpose purpose) const;

  /// Begins a turn on the audio that `audio` gets from now on. If there is an obstacle, the turn is
  /// over already, with that fault. Otherwise `over` is set in a later loop().
  std::shared_ptr<Turn> begin(Purpose purpose, oido_mode mode,
                              std::shared_ptr<const Grammar> grammar, const AudioRing &audio,
                              const std::string &language, uint32_t past_samples = 0);
  /// As begin(), on the microphone, from as many of `past_samples` ago as it has been running.
  std::shared_ptr<Turn> listen(Purpose purpose, oido_mode mode,
                               std::shared_ptr<const Grammar> grammar, const std::string &language,
                               uint32_t past_samples = 0);
  /// Does nothing if `turn` is null or over.
  void end(std::shared_ptr<Turn> turn, Fault fault);
  void end_current(Fault fault) { this->end(this->turn_, fault); }

 protected:
  void watch_turn_();
  void measure_(Turn &turn);
  void tend_microphone_();

  Worker worker_;
  Store store_{worker_};
  std::shared_ptr<Turn> turn_;
  uint32_t fed_at_ms_{0};
  uint32_t fed_head_{0};
  bool updating_{false};

  AudioRing microphone_audio_;
  uint32_t unbroken_from_{0};
#ifdef USE_MICROPHONE
  microphone::Microphone *microphone_{nullptr};
  microphone::MicrophoneSource *source_{nullptr};
  std::vector<microphone::Microphone *> mutes_;
  uint32_t wanted_at_ms_{0};
  bool holding_microphone_{false};
#endif
};

}  // namespace esphome::oido
