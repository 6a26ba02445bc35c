#pragma once

#include "esphome/core/defines.h"

#ifdef USE_OIDO_SERIAL

#include "link.h"

namespace esphome::oido {

/// Carries the link's messages in lines on the USB serial port, among those of the log.
class SerialTransport final : public Component {
 public:
  explicit SerialTransport(Link *link) : link_(*link) {}

  void setup() override;
  // Its buffers come before the engine's share of SRAM.
  float get_setup_priority() const override { return setup_priority::LATE + 1; }

 protected:
  void receive_();
  void answer_line_();

  Link &link_;
  std::string line_;
};

}  // namespace esphome::oido

#endif
