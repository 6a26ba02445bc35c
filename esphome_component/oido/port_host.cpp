// Partitions are files beside the device's preferences, and its serial port is a pseudo-terminal
// that a link there leads to.
#ifdef USE_HOST

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>

#include "esphome/core/application.h"
#include "esphome/core/defines.h"
#include "port.h"

namespace esphome::oido::port {

namespace fs = std::filesystem;

static constexpr size_t FAST_HEAP_BYTES = 512 * 1024;
static constexpr size_t LARGE_HEAP_BYTES = 8 * 1024 * 1024;
static constexpr int SERIAL_TIMEOUT_MS = 20;

// Never destroyed: the task is still waiting on it when the program ends.
static struct Alarm {
  std::mutex mutex;
  std::condition_variable ringing;
  bool rung{false};
} &task_alarm = *new Alarm;

static int serial = -1;

static fs::path device_file(const std::string &suffix) {
  const char *preferences = std::getenv("ESPHOME_PREFDIR");
  const char *home = std::getenv("HOME");
  const fs::path folder =
      preferences ? preferences : fs::path(home ? home : ".") / ".esphome/prefs";
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return folder / (App.get_name().str() + "." + suffix);
}

size_t available(Heap heap) { return heap == Heap::FAST ? FAST_HEAP_BYTES : LARGE_HEAP_BYTES; }

Buffer allocate(Heap, size_t size) { return Buffer(static_cast<uint8_t *>(std::malloc(size))); }

Partition open_partition(const char *label) {
  const bool is_model = std::strcmp(label, "oido_model") == 0;
  const size_t size = is_model ? OIDO_MODEL_PARTITION_BYTES : OIDO_GRAMMAR_PARTITION_BYTES;
  const fs::path path = device_file(label);
  std::error_code ignored;
  if (is_model) {
    fs::copy_file(OIDO_FACTORY_MODEL, path, fs::copy_options::skip_existing, ignored);
  }
  const int file = open(path.c_str(), O_RDWR | O_CREAT, 0600);
  void *bytes = ftruncate(file, size) == 0
                    ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
  close(file);
  if (bytes == MAP_FAILED) {
    return {};
  }
  return {{static_cast<const uint8_t *>(bytes), size}};
}

// As in flash, erasing sets bits and writing can only clear them.
bool write_partition(const Partition &partition, size_t offset, std::span<const uint8_t> piece) {
  auto *flash = const_cast<uint8_t *>(partition.bytes.data());
  std::fill(flash + partition.erased_for(offset),
            flash + partition.erased_for(offset + piece.size()), 0xFF);
  std::transform(piece.begin(), piece.end(), flash + offset, flash + offset, std::bit_and());
  return true;
}

bool start_task(void (*run)(void *), void *argument) {
  std::thread(run, argument).detach();
  return true;
}

void sleep_task() {
  std::unique_lock lock(task_alarm.mutex);
  task_alarm.ringing.wait(lock, [] { return task_alarm.rung; });
  task_alarm.rung = false;
}

void rest_task() { std::this_thread::yield(); }

void wake_task() {
  std::lock_guard lock(task_alarm.mutex);
  task_alarm.rung = true;
  task_alarm.ringing.notify_one();
}

bool open_serial() {
  serial = posix_openpt(O_RDWR | O_NOCTTY);
  if (serial < 0 || grantpt(serial) != 0 || unlockpt(serial) != 0) {
    return false;
  }
  // Holding the far end open keeps it raw between clients.
  const int far_end = open(ptsname(serial), O_RDWR | O_NOCTTY);
  termios settings;
  if (tcgetattr(far_end, &settings) != 0) {
    return false;
  }
  cfmakeraw(&settings);
  tcsetattr(far_end, TCSANOW, &settings);
  fcntl(serial, F_SETFL, O_NONBLOCK);
  const fs::path link = device_file("serial");
  unlink(link.c_str());
  return symlink(ptsname(serial), link.c_str()) == 0;
}

size_t read_serial(std::span<char> buffer) {
  return std::max<ssize_t>(read(serial, buffer.data(), buffer.size()), 0);
}

void write_serial(std::span<const char> text) {
  pollfd writable{serial, POLLOUT, 0};
  while (!text.empty() && poll(&writable, 1, SERIAL_TIMEOUT_MS) > 0) {
    const ssize_t size = write(serial, text.data(), text.size());
    if (size <= 0) {
      return;
    }
    text = text.subspan(size);
  }
}

}  // namespace esphome::oido::port

#endif
