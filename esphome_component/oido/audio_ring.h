#pragma once

#include <algorithm>
#include <atomic>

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
    uint32_t position = this->head_;
    for (; pcm.size() >= sizeof(int16_t); pcm = pcm.subspan(sizeof(int16_t))) {
      this->at_(position++).store(pcm[0] | pcm[1] << 8, std::memory_order_release);
    }
    this->head_ = position;
  }

  /// Fills `samples` from `position` on. They count only if has() still holds afterwards.
  void read(uint32_t position, std::span<int16_t> samples) const {
    for (int16_t &sample : samples) {
      sample = this->at_(position++).load(std::memory_order_acquire);
    }
  }

  bool has(uint32_t position) const { return this->head_ - position <= this->capacity(); }

 protected:
  // Atomic, as the writer may overtake a reader that has fallen behind.
  std::atomic_ref<int16_t> at_(uint32_t position) const {
    auto *samples = reinterpret_cast<int16_t *>(this->memory_.get());
    return std::atomic_ref(samples[position & (this->size_ - 1)]);
  }

  port::Buffer memory_;
  uint32_t size_{0};
  std::atomic<uint32_t> head_{0};
};

}  // namespace esphome::oido
