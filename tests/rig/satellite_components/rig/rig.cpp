#include "rig.h"

#include <fcntl.h>
#include <oido.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <random>
#include <thread>
#include <utility>

#include "esphome/core/application.h"

#ifdef USE_API
#include "esphome/components/api/api_server.h"
#endif

extern "C" void __wrap__ZN7esphome19get_mac_address_rawEPh(uint8_t *mac) {
  sscanf(getenv("RIG_MAC"), "%hhx:%hhx:%hhx:%hhx:%hhx:%hhx", mac, mac + 1, mac + 2, mac + 3,
         mac + 4, mac + 5);
}

// A computer's sums are never wrong, so a weak power supply has to be asked for.
extern "C" void __real_oido_self_test(oido_engine *, oido_self_test_report *);
extern "C" void __wrap_oido_self_test(oido_engine *engine, oido_self_test_report *report) {
  __real_oido_self_test(engine, report);
  if (getenv("RIG_WEAK_SUPPLY")) report->sums_right = 0;
}

#ifdef USE_API
// ESPHome would download its encryption library, so this stands in for a key unless told not to.
extern "C" bool __real__ZN7esphome4oido11api_has_keyEv();
extern "C" bool __wrap__ZN7esphome4oido11api_has_keyEv() {
  return !getenv("RIG_NO_KEY") || __real__ZN7esphome4oido11api_has_keyEv();
}
#endif

namespace esphome::rig {

static constexpr size_t BLOCK_SAMPLES = 256;
static constexpr auto BLOCK_TIME = std::chrono::milliseconds(16);
// Unpaced sound comes this far ahead of the clock, which the component's buffer can hold.
static constexpr size_t BURST_SAMPLES = 5 * 16000;

void report(const char *event, const std::string &text) {
  printf("\n@%s %s\n", event, text.c_str());
  fflush(stdout);
}

void Console::setup() {
  const char *name = getenv("RIG_NAME");
  App.pre_setup(name, strlen(name), name, strlen(name));
#ifdef USE_API
  api::global_api_server->set_port(atoi(getenv("RIG_PORT")));
#endif
  fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
}

void Console::loop() {
  char buffer[4096];
  input_.append(buffer, std::max<ssize_t>(read(STDIN_FILENO, buffer, sizeof buffer), 0));
  for (size_t end; (end = input_.find('\n')) != std::string::npos; input_.erase(0, end + 1)) {
    const size_t space = std::min(input_.find(' '), end);
    line_trigger_.trigger(input_.substr(0, space),
                          space < end ? input_.substr(space + 1, end - space - 1) : "");
  }
}

void Room::setup() {
  audio_stream_info_ = audio::AudioStreamInfo(16, 1, 16000);
  std::thread([this] {
    for (size_t ahead = 0;; std::this_thread::sleep_for(BLOCK_TIME)) {
      if (listeners_ == 0 || broken) continue;
      std::lock_guard lock(mutex_);
      if (sound_.empty()) ahead = 0;
      deliver_(BLOCK_SAMPLES);
      for (; !paced_ && !sound_.empty() && ahead < BURST_SAMPLES; ahead += BLOCK_SAMPLES) {
        deliver_(BLOCK_SAMPLES);
      }
    }
  }).detach();
}

void Room::deliver_(size_t count) {
  static std::minstd_rand hiss;
  const bool had_sound = !sound_.empty();
  std::vector<uint8_t> pcm;
  for (size_t i = 0; i < count; i++) {
    const int16_t sample = sound_.empty() ? hiss() % 9 - 4 : sound_.front();
    if (!sound_.empty()) sound_.pop_front();
    pcm.insert(pcm.end(), {uint8_t(sample), uint8_t(sample >> 8)});
  }
  publish_audio_(pcm, audio_stream_info_);
  if (had_sound && sound_.empty()) report("sound_over");
}

void Room::start() {
  listeners_++;
  state_ = microphone::STATE_RUNNING;
}

void Room::stop() {
  if (--listeners_ > 0) return;
  state_ = microphone::STATE_STOPPED;
  std::lock_guard lock(mutex_);
  sound_.clear();
  report("microphone_off");
}

void Room::play(const std::string &path, bool paced) {
  std::lock_guard lock(mutex_);
  std::ifstream file(path, std::ios::binary);
  for (int16_t sample; file.read(reinterpret_cast<char *>(&sample), sizeof sample);) {
    sound_.push_back(sample);
  }
  paced_ = paced;
  unlink(path.c_str());
}

void Room::play_at_once(const std::string &path) {
  std::lock_guard lock(mutex_);
  play(path, true);
  if (listeners_ > 0 && !sound_.empty()) deliver_(sound_.size());
}

void Loudspeaker::stop() {
  if (bytes_ > 0) report("played", std::to_string(std::exchange(bytes_, 0)));
}

}  // namespace esphome::rig
