#pragma once

#include "listener.h"
#include "uploads.h"

namespace esphome::oido {

/// Answers the messages of docs/link.md, whichever way they came.
class Link : public Component {
 public:
  explicit Link(Listener *listener)
      : listener_(*listener), recognizer_(listener->recognizer()), uploads_(recognizer_) {}

  void setup() override;
  void loop() override;
  // Its audio buffer comes before the weight cache.
  float get_setup_priority() const override { return setup_priority::LATE + 1; }

  /// `trusted`: whether the client is at the cable or has a key, and so may hear the room.
  Writer answer(std::span<const uint8_t> message, bool trusted);

 protected:
  Reply dispatch_(uint8_t operation, Reader &request, bool trusted);
  Reply info_();
  Reply start_(uint32_t id, uint8_t mode, uint32_t grammar_hash, const std::string &language);
  Reply audio_(uint32_t id, uint32_t offset, bool last, std::span<const uint8_t> pcm);
  Reply cancel_(uint32_t id);
  bool is_busy_() const;

  Listener &listener_;
  Recognizer &recognizer_;
  Uploads uploads_;

  AudioRing client_audio_;
  bool has_buffer_{false};
  std::shared_ptr<Turn> turn_;
  uint32_t turn_id_{0};
  uint32_t received_bytes_{0};
  uint32_t asked_at_ms_{0};
  /// The client has yet to learn how its turn ended, and until then no other may start.
  bool awaited_{false};
};

}  // namespace esphome::oido
