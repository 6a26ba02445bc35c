// Turns the bytes of models and grammars into things to recognise with. Slow: for set-up and jobs.
#pragma once

#include "turn.h"

namespace esphome::oido {

/// `value`, or if that is null, why.
template <typename T>
struct Loaded {
  std::shared_ptr<T> value;
  const char *problem;
  bool is_lost{false};  // the bytes are no whole file, so nothing is lost by writing over them
};

/// Leaves `spare_bytes` of PSRAM free if the engine can do with a smaller weight cache.
Loaded<Engine> load_engine(std::span<const uint8_t> model, size_t spare_bytes);

/// `owner` keeps `bytes` alive, unless they are in the firmware.
Loaded<const Grammar> load_grammar(const Engine &engine, std::span<const uint8_t> bytes,
                                   std::shared_ptr<const uint8_t[]> owner = nullptr);

/// Copies a grammar out of flash, so that the flash can be written while it is in use.
Loaded<const Grammar> load_saved_grammar(const Engine &engine, std::span<const uint8_t> partition);

}  // namespace esphome::oido
