#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "esphome/components/microphone/microphone.h"
#include "esphome/components/speaker/speaker.h"
#include "esphome/core/automation.h"
#include "esphome/core/component.h"

namespace esphome::rig {

// Tells the test what happened.
void report(const char *event, const std::string &text = "");

// Takes the device's name and port from the environment, and commands from standard input.
class Console : public Component {
 public:
  void setup() override;
  void loop() override;
  float get_setup_priority() const override { return setup_priority::POWER; }
  Trigger<std::string, std::string> *get_line_trigger() { return &line_trigger_; }

 protected:
  Trigger<std::string, std::string> line_trigger_;
  std::string input_;
};

// A microphone that delivers from a thread of its own, as an I2S one does from its task.
class Room : public Component, public microphone::Microphone {
 public:
  void setup() override;
  void start() override;
  void stop() override;
  // `path` holds raw samples, and is removed.
  void play(const std::string &path, bool paced);
  // As play(), but delivered before this returns.
  void play_at_once(const std::string &path);

  // A broken microphone delivers nothing.
  std::atomic<bool> broken{false};

 protected:
  void deliver_(size_t samples);

  std::recursive_mutex mutex_;
  std::deque<int16_t> sound_;
  bool paced_{false};
  std::atomic<int> listeners_{0};
};

// Takes a reply at once, and reports its size.
class Loudspeaker : public speaker::Speaker {
 public:
  size_t play(const uint8_t *, size_t size) override {
    bytes_ += size;
    return size;
  }
  void start() override {}
  void stop() override;
  bool has_buffered_data() const override { return playing; }

  bool playing{false};

 protected:
  size_t bytes_{0};
};

}  // namespace esphome::rig
