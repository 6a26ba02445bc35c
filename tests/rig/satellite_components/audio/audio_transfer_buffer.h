#pragma once

#include <algorithm>

#include "esphome/components/ring_buffer/ring_buffer.h"

namespace esphome::audio {

// What voice_assistant uses of the real one.
struct RingBufferAudioSource {
  static std::unique_ptr<RingBufferAudioSource> create(
      std::shared_ptr<ring_buffer::RingBuffer> ring, size_t most_bytes, uint8_t) {
    return std::make_unique<RingBufferAudioSource>(RingBufferAudioSource{ring, most_bytes});
  }

  void fill(int) {}
  const uint8_t *data() const { return ring->bytes.data(); }
  size_t available() const { return std::min(ring->bytes.size(), most_bytes); }
  void consume(size_t count) {
    ring->bytes.erase(ring->bytes.begin(), ring->bytes.begin() + count);
  }
  void clear_buffered_data() { ring->bytes.clear(); }

  std::shared_ptr<ring_buffer::RingBuffer> ring;
  size_t most_bytes;
};

}  // namespace esphome::audio
