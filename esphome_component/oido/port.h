// All that the component asks of the platform: port_esp_idf.cpp on the chip, port_host.cpp on a
// computer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace esphome::oido::port {

enum class Heap { FAST, LARGE };

struct Free {
  void operator()(void *memory) const { std::free(memory); }
};
using Buffer = std::unique_ptr<uint8_t[], Free>;

/// The size of the largest buffer that can be had now.
size_t available(Heap heap);
/// Null if there is no room.
Buffer allocate(Heap heap, size_t size);

/// A region of flash, mapped for reading until the device restarts.
struct Partition {
  std::span<const uint8_t> bytes;
  const void *handle{nullptr};

  /// How much must have been erased for this much to be written.
  size_t erased_for(size_t written) const {
    // Flash erases a block of this size about five times as fast as its sixteen sectors.
    constexpr size_t BLOCK = 64 * 1024;
    return std::min((written + BLOCK - 1) / BLOCK * BLOCK, this->bytes.size());
  }
};

/// Empty if the partition table has none of that name.
Partition open_partition(const char *label);
/// Writes a file's next piece, erasing ahead of it: pieces must come in order, from offset 0.
bool write_partition(const Partition &partition, size_t offset, std::span<const uint8_t> piece);

/// Starts the one background task, which never returns.
bool start_task(void (*run)(void *), void *argument);
/// For that task: blocks until wake_task() has been called since this last returned.
void sleep_task();
/// For that task: lets tasks of a lower priority run for a moment.
void rest_task();
/// For any other task. Never blocks.
void wake_task();

/// The chip's own USB serial port, which the log may share. For the main loop alone.
bool open_serial();
/// Takes what has arrived, without waiting.
size_t read_serial(std::span<char> buffer);
/// Gives up if nobody is reading.
void write_serial(std::span<const char> text);

}  // namespace esphome::oido::port
