#pragma once

#include "esphome/core/defines.h"

#ifdef USE_OIDO_TEXT_MICROPHONE

#include "esphome/components/microphone/microphone_source.h"
#include "esphome/components/voice_assistant/voice_assistant.h"
#include "listener.h"

namespace esphome::oido {

/// The microphone of the stock voice_assistant. Starting it starts a turn; it is silent until the
/// turn is over, and then gives one text frame.
class TextMicrophone final : public Component, public microphone::Microphone, public Assistant {
 public:
  explicit TextMicrophone(Listener *listener);

  /// `source` is the one through which `assistant` reads this microphone.
  void set_assistant(voice_assistant::VoiceAssistant *assistant,
                     microphone::MicrophoneSource *source) {
    this->assistant_ = assistant;
    this->source_ = source;
  }
  /// The user's own on_stt_end, which this component's displaces and then runs.
  void set_on_stt_end(Automation<std::string> *automation) { this->on_stt_end_ = automation; }

  void setup() override;
  void loop() override;
  // Just after the listener, which decides whether a local phrase has handled the text.
  float get_setup_priority() const override { return setup_priority::LATE - 2; }

  void start() override;
  void stop() override;

  bool is_connected() const override { return this->assistant_->get_api_connection() != nullptr; }
  bool is_in_conversation() const override { return this->assistant_->is_running(); }
  void open_run(std::shared_ptr<Turn> turn, const std::string &wake_word) override;
  void on_speech_start() override { this->assistant_->get_stt_vad_start_trigger()->trigger(); }

 protected:
  void send_frame_(const Turn &turn);

  Listener &listener_;
  voice_assistant::VoiceAssistant *assistant_{nullptr};
  microphone::MicrophoneSource *source_{nullptr};
  Automation<std::string> *on_stt_end_{nullptr};
  std::shared_ptr<Turn> turn_;
};

}  // namespace esphome::oido

#endif
