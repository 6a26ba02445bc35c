#include "link.h"

#include "esphome/core/application.h"
#include "esphome/core/hal.h"

namespace esphome::oido {

static constexpr uint8_t LINK_VERSION = 1;
static constexpr uint32_t CLIENT_SAMPLES = 1 << 15;
static constexpr uint32_t FORGOTTEN_MS = 3000;
#ifdef USE_OIDO_WHISTLE
static constexpr bool RUNS_WHISTLE = true;
#else
static constexpr bool RUNS_WHISTLE = false;
#endif

enum class Operation : uint8_t { INFO, BEGIN, WRITE, COMMIT, START, AUDIO, CANCEL };
enum class Mode : uint8_t { LIVE, RECORDING, MICROPHONE };

void Link::setup() { this->has_buffer_ = this->client_audio_.allocate(CLIENT_SAMPLES); }

void Link::loop() {
  this->uploads_.drop_if_forgotten();
  if (this->awaited_ && millis() - this->asked_at_ms_ > FORGOTTEN_MS) {
    this->cancel_(this->turn_id_);
  }
}

Writer Link::answer(std::span<const uint8_t> message, bool trusted) {
  Reader request(message);
  const uint8_t version = request.u8();
  const uint8_t operation = request.u8();
  const uint16_t sequence = request.u16();
  const Reply reply =
      version == LINK_VERSION
          ? this->dispatch_(operation, request, trusted)
          : Reply(Status::REFUSED, "another version of the link; update the older side");
  return Writer()
      .u8(LINK_VERSION)
      .u8(static_cast<uint8_t>(reply.status))
      .u16(sequence)
      .raw(reply.fields.bytes);
}

Reply Link::dispatch_(uint8_t operation, Reader &request, bool trusted) {
  const Reply cut_off(Status::REFUSED, "the request is cut off");
  switch (static_cast<Operation>(operation)) {
    case Operation::INFO:
      return request.is_short ? cut_off : this->info_();
    case Operation::BEGIN: {
      const uint8_t target = request.u8();
      const uint32_t size = request.u32(), hash = request.u32();
      return request.is_short ? cut_off : this->uploads_.begin(target, size, hash);
    }
    case Operation::WRITE: {
      const uint32_t hash = request.u32(), offset = request.u32();
      return request.is_short ? cut_off : this->uploads_.write(hash, offset, request.rest);
    }
    case Operation::COMMIT: {
      const uint32_t hash = request.u32();
      return request.is_short ? cut_off : this->uploads_.commit(hash);
    }
    case Operation::START: {
      const uint32_t id = request.u32();
      const uint8_t mode = request.u8();
      const uint32_t grammar_hash = request.u32();
      if (static_cast<Mode>(mode) == Mode::MICROPHONE && !trusted) {
        return {Status::REFUSED, "anyone could listen to the room; give its API an encryption key"};
      }
      return request.is_short ? cut_off
                              : this->start_(id, mode, grammar_hash, request.last_string());
    }
    case Operation::AUDIO: {
      const uint32_t id = request.u32(), offset = request.u32();
      const bool last = request.u8();
      return request.is_short ? cut_off : this->audio_(id, offset, last, request.rest);
    }
    case Operation::CANCEL: {
      const uint32_t id = request.u32();
      return request.is_short ? cut_off : this->cancel_(id);
    }
  }
  return {Status::REFUSED, "unknown request; update the device's firmware"};
}

bool Link::is_busy_() const {
  return this->awaited_ || this->recognizer_.is_busy() || this->uploads_.is_writing_model();
}

Reply Link::info_() {
  const Store &store = this->recognizer_.store();
  oido_model none{};
  none.name = none.language = none.units = "";
  none.streams = true;
  const oido_model &model = store.engine() ? store.engine()->model : none;
  Writer info;
  info.mac_address();
  info.u8(this->is_busy_() | this->recognizer_.is_muted() << 1 |
          this->recognizer_.has_microphone() << 2 | this->listener_.has_assistant() << 3 |
          !model.streams << 4 | (model.takes_names != 0) << 5 | RUNS_WHISTLE << 6);
  info.u32(model.hash).u32(store.engine() && store.home() ? store.home()->handle.hash : 0);
  info.u32(CHUNK_BYTES);
  info.u32(store.grammar_partition().bytes.size()).u32(store.model_partition().bytes.size());
  info.string(App.get_name().c_str()).string(store.problem());
  const std::string_view languages = model.language;
  info.string(model.name).string(languages.substr(0, languages.find(' '))).string(model.units);
  info.string(this->listener_.sentences()).string(languages).u32(store.memory_for_model());
  return info.u8(OIDO_MODEL_VERSION);
}

Reply Link::start_(uint32_t id, uint8_t mode_number, uint32_t grammar_hash,
                   const std::string &language) {
  const auto mode = static_cast<Mode>(mode_number);
  const Store &store = this->recognizer_.store();
  if (id == 0 || mode > Mode::MICROPHONE) {
    return {Status::REFUSED, "unknown kind of turn"};
  }
  if (id == this->turn_id_) {
    return {};
  }
  const Fault obstacle = this->recognizer_.obstacle(Purpose::CLIENT);
  if (this->is_busy_() || obstacle == Fault::BUSY) {
    return {Status::BUSY, ""};
  }
  if (obstacle != Fault::NONE) {
    return {Status::REFUSED, obstacle == Fault::MUTED ? "the device is muted" : store.problem()};
  }
  if (mode == Mode::MICROPHONE && !this->recognizer_.has_microphone()) {
    return {Status::REFUSED, "the device has no microphone"};
  }
  if (!this->has_buffer_) {
    return {Status::REFUSED, oido_status_message(OIDO_NO_MEMORY)};
  }
  if (!language.empty() && !store.engine()->hears(language)) {
    return {Status::REFUSED, "its model doesn't hear that language"};
  }
  const auto grammar = grammar_hash == 0 ? nullptr : store.home();
  if (grammar_hash != (grammar ? grammar->handle.hash : 0)) {
    return {Status::OTHER_GRAMMAR, ""};
  }

  const oido_mode ending = mode == Mode::RECORDING ? OIDO_RECORDING : OIDO_LIVE;
  this->turn_ = mode == Mode::MICROPHONE
                    ? this->recognizer_.listen(Purpose::CLIENT, ending, grammar, language)
                    : this->recognizer_.begin(Purpose::CLIENT, ending, grammar, this->client_audio_,
                                              language);
  this->turn_id_ = id;
  this->received_bytes_ = 0;
  this->asked_at_ms_ = millis();
  this->awaited_ = true;
  return {};
}

Reply Link::audio_(uint32_t id, uint32_t offset, bool last, std::span<const uint8_t> pcm) {
  if (!this->turn_ || id != this->turn_id_) {
    return {Status::UNKNOWN, ""};
  }
  if (pcm.size() % sizeof(int16_t) != 0) {
    return {Status::REFUSED, "audio must come in whole 16-bit samples"};
  }
  Turn &turn = *this->turn_;
  this->asked_at_ms_ = millis();
  if (turn.over) {
    this->awaited_ = false;
    if (turn.fault != Fault::NONE) {
      return {Status::UNKNOWN, turn.fault == Fault::MUTED ? "the device was muted" : ""};
    }
    return Writer().u8(OIDO_DONE).u32(this->received_bytes_).result(turn);
  }

  AudioRing &audio = this->client_audio_;
  if (turn.audio == &audio && !turn.closed && offset == this->received_bytes_) {
    const size_t room = audio.capacity() - (audio.head() - turn.position);
    const size_t taken = std::min(pcm.size(), room * sizeof(int16_t));
    audio.write(pcm.first(taken));
    this->received_bytes_ += taken;
    port::wake_task();
  }
  if (last && this->received_bytes_ == offset + pcm.size()) {
    turn.close();
  }
  // The result waits for the recognizer's loop(), which may yet find the microphone muted.
  const oido_phase phase = std::min<oido_phase>(turn.phase, OIDO_SPEECH);
  return Writer().u8(phase).u32(this->received_bytes_).string(turn.get_partial()).u8(turn.work);
}

Reply Link::cancel_(uint32_t id) {
  if (id == this->turn_id_) {
    this->recognizer_.end(this->turn_, Fault::STOPPED);
    this->turn_ = nullptr;
    this->turn_id_ = 0;
    this->awaited_ = false;
  }
  return {};
}

}  // namespace esphome::oido
