#include "text_microphone.h"

#ifdef USE_OIDO_TEXT_MICROPHONE

#include <utility>

#include "esphome/core/application.h"
#include "esphome/core/base_automation.h"
#include "esphome/core/log.h"
#include "wire.h"

namespace esphome::oido {

static const char *const TAG = "oido";

static constexpr uint8_t MAGIC[] = {'O', 'I', 'D', 'F'};
static constexpr uint8_t FRAME_VERSION = 1;
static constexpr int16_t BIT_LEVEL = 4096;
static constexpr size_t PADDING_SAMPLES = 512;
// Any other speech-to-text engine would wait for more audio for ever.
static constexpr uint32_t ANSWER_TIMEOUT_MS = 8000;
static const char *const ANSWER_TIMEOUT = "answer";

TextMicrophone::TextMicrophone(Listener *listener) : listener_(*listener) {
  this->audio_stream_info_ = audio::AudioStreamInfo(16, 1, OIDO_SAMPLE_RATE);
  listener->set_assistant(this);
  listener->recognizer().add_mute(this);
}

void TextMicrophone::setup() {
  // Before Home Assistant 2026.12 nothing tells voice_assistant to stop its microphone after a
  // result, and a source that was never stopped doesn't pass on the next start.
  auto *automation = new Automation<std::string>(this->assistant_->get_stt_end_trigger());
  automation->add_action(new LambdaAction<std::string>([this](std::string text) {
    // The trigger is deferred, and a reply with no speech may have begun the follow-up since.
    if (!this->turn_) {
      this->source_->stop();
    }
    if (this->on_stt_end_) {
      this->on_stt_end_->trigger(text);
    }
  }));
}

void TextMicrophone::open_run(std::shared_ptr<Turn> turn, const std::string &wake_word) {
  this->source_->stop();
  this->turn_ = std::move(turn);
  this->assistant_->set_wake_word(wake_word);
  this->assistant_->request_start(false, true);
}

void TextMicrophone::start() {
  this->state_ = microphone::STATE_RUNNING;
  if (!this->turn_) {
    this->turn_ = this->listener_.listen_for_assistant();
  }
}

void TextMicrophone::stop() {
  this->state_ = microphone::STATE_STOPPED;
  this->cancel_timeout(ANSWER_TIMEOUT);
  this->listener_.recognizer().end(std::exchange(this->turn_, nullptr), Fault::STOPPED);
  // A follow-up would send it again, and within 2 s Home Assistant takes that for a duplicate.
  this->assistant_->set_wake_word("");
}

void TextMicrophone::loop() {
  if (!this->turn_ && !this->is_running()) {
    return;
  }
  if (!this->assistant_->is_running()) {
    this->source_->stop();
    this->stop();
  } else if (this->mute_state_ && this->is_running()) {
    // Muted, this microphone would turn the frame into zeros.
    this->assistant_->request_stop();
  } else if (this->is_running() && this->turn_ && this->turn_->over) {
    this->send_frame_(*std::exchange(this->turn_, nullptr));
    this->set_timeout(ANSWER_TIMEOUT, ANSWER_TIMEOUT_MS, [this] {
      const char *message =
          "Home Assistant did not take the text; choose Oído as the speech-to-text engine of this "
          "satellite's assistant";
      ESP_LOGW(TAG, "%s", message);
      this->assistant_->request_stop();
      this->listener_.on_error.call("no_answer", message);
    });
  }
}

void TextMicrophone::send_frame_(const Turn &turn) {
  Writer body;
  body.mac_address().u8(turn.handled).u8(static_cast<uint8_t>(turn.fault)).u16(turn.latency_ms);
  body.result(turn);
  Writer frame;
  frame.raw(MAGIC).u8(FRAME_VERSION).u16(body.bytes.size()).raw(body.bytes).checksum();

  // A byte at a time, as the whole frame would take 30 kB of SRAM on its way.
  for (const uint8_t byte : frame.bytes) {
    Writer samples;
    for (int bit = 0; bit < 8; bit++) {
      samples.u16(byte >> bit & 1 ? BIT_LEVEL : -BIT_LEVEL);
    }
    this->publish_audio_(samples.bytes, this->audio_stream_info_);
  }
  std::vector<uint8_t> padding(PADDING_SAMPLES * sizeof(int16_t));
  this->publish_audio_(padding, this->audio_stream_info_);
  App.wake_loop_threadsafe();
}

}  // namespace esphome::oido

#endif
