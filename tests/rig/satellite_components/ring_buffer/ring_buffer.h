#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace esphome::ring_buffer {

// Like the real one, it drops the oldest bytes when it is full. For one thread.
struct RingBuffer {
  static std::unique_ptr<RingBuffer> create(size_t size) {
    return std::make_unique<RingBuffer>(RingBuffer{size, {}});
  }

  void write(const void *data, size_t count) {
    const auto *first = static_cast<const uint8_t *>(data);
    bytes.insert(bytes.end(), first, first + count);
    if (bytes.size() > size) bytes.erase(bytes.begin(), bytes.end() - size);
  }

  size_t size;
  std::vector<uint8_t> bytes;
};

}  // namespace esphome::ring_buffer
