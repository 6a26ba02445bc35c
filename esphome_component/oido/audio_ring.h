#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>

#include "port.h"

namespace esphome::oido {

/// The latest samples of a stream, for one writer and one reader on different tasks. A position
/// counts samples from the start of the stream, and wraps. The writer never waits.
class AudioRing {
 public:
  /// `samples` is a power of two.
  bool allocate(uint32_t samples) {
    this->size_ = samples;
    this->memory_ = port::allocate(port::Heap::LARGE, samples * sizeof(int16_t));
    return this->memory_ != nullptr;
  }

  uint32_t head() const { return this->head_; }

  /// How far the reader may lag. The rest is room for a write that is under way.
  uint32_t capacity() const { return this->size_ / 8 * 7; }

  void write(std::span<const uint8_t> pcm) {
    while (pcm.size() >= sizeof(int16_t)) {
      const auto room = this->run_(this->head_, pcm.size() / sizeof(int16_t));
      std::memcpy(room.data(), pcm.data(), room.size_bytes());
      pcm = pcm.subspan(room.size_bytes());
      this->head_ += room.size();
    }
  }

  /// Up to `count` samples from `position`, in place. They count only if has() still holds after
  /// they have been used.
  std::span<const int16_t> peek(uint32_t position, uint32_t count) const {
    return this->run_(position, count);
  }

  bool has(uint32_t position) const { return this->head_ - position <= this->capacity(); }

 protected:
  std::span<int16_t> run_(uint32_t position, uint32_t count) const {
    const uint32_t index = position & (this->size_ - 1);
    return {reinterpret_cast<int16_t *>(this->memory_.get()) + index,
            std::min(count, this->size_ - index)};
  }

  port::Buffer memory_;
  uint32_t size_{0};
  std::atomic<uint32_t> head_{0};
};

}  // namespace esphome::oido
