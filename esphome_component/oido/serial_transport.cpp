#include "serial_transport.h"

#ifdef USE_OIDO_SERIAL

#include "esphome/core/alloc_helpers.h"
#include "esphome/core/log.h"

namespace esphome::oido {

static constexpr std::string_view REQUEST_MARKER = "oido>";
static constexpr size_t LONGEST_LINE = 22'000;
// Each request waits for the reply to the one before, so the loop's 16 ms would limit a model's
// speed to less than that of the flash.
static constexpr uint32_t POLL_MS = 2;

void SerialTransport::setup() {
  if (!port::open_serial()) {
    this->mark_failed(LOG_STR("Could not open the USB serial port"));
    return;
  }
  this->set_interval(POLL_MS, [this] { this->receive_(); });
}

void SerialTransport::receive_() {
  char buffer[256];
  // Bounded, so that a flood can't hold up the loop.
  for (size_t total = 0, size; total < LONGEST_LINE && (size = port::read_serial(buffer)) > 0;
       total += size) {
    for (const char c : std::string_view(buffer, size)) {
      if (c == '\n') {
        this->answer_line_();
        this->line_.clear();
      } else if (this->line_.size() <= LONGEST_LINE) {
        this->line_ += c;
      }
    }
  }
}

void SerialTransport::answer_line_() {
  const size_t marker = this->line_.rfind(REQUEST_MARKER);
  if (marker == std::string::npos || this->line_.size() > LONGEST_LINE) {
    return;
  }
  const std::vector<uint8_t> bytes =
      base64_decode(this->line_.erase(0, marker + REQUEST_MARKER.size()));
  if (bytes.size() < sizeof(uint32_t)) {
    return;
  }
  const auto request = std::span(bytes).first(bytes.size() - sizeof(uint32_t));
  const uint32_t checksum = Reader(std::span(bytes).last(sizeof(uint32_t))).u32();
  if (checksum == oido_crc32(0, request.data(), request.size())) {
    port::write_serial("\noido<" +
                       base64_encode(this->link_.answer(request, true).checksum().bytes) + "\n");
  }
}

}  // namespace esphome::oido

#endif
