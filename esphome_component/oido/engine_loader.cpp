#include "engine_loader.h"

#include <algorithm>

namespace esphome::oido {

// For what Wi-Fi, the wake word and playback allocate after set-up: buffers and task stacks.
static constexpr size_t SPARE_SRAM_BYTES = 80 * 1024;

static size_t available_beyond(port::Heap heap, size_t bytes) {
  return std::max(port::available(heap), bytes) - bytes;
}

Loaded<Engine> load_engine(std::span<const uint8_t> model, size_t spare_bytes) {
  if (oido_stored_size(model.data()) == 0) {
    return {nullptr, "no model is installed; run `oido model install`", true};
  }
  auto engine = std::make_shared<Engine>();
  oido_status status = oido_model_open(&engine->model, model.data(), model.size());
  if (status != OIDO_OK) {
    return {nullptr, oido_status_message(status), status == OIDO_DAMAGED || status == OIDO_CUT_OFF};
  }

  oido_memory wanted;
  oido_memory_wanted(&engine->model, &wanted);
  engine->fast_size =
      std::min<size_t>(wanted.fast, available_beyond(port::Heap::FAST, SPARE_SRAM_BYTES));
  const size_t needed = wanted.large + (engine->fast_size < wanted.fast ? wanted.fast : 0);
  engine->cache_size =
      std::min<size_t>(wanted.cache, available_beyond(port::Heap::LARGE, needed + spare_bytes));
  engine->large_size = needed + engine->cache_size;
  engine->fast = port::allocate(port::Heap::FAST, engine->fast_size);
  engine->large = port::allocate(port::Heap::LARGE, engine->large_size);

  const bool allocated = engine->large && (engine->fast || engine->fast_size == 0);
  status = !allocated
               ? OIDO_NO_MEMORY
               : oido_engine_create(&engine->handle, &engine->model, engine->fast.get(),
                                    engine->fast_size, engine->large.get(), engine->large_size);
  if (status != OIDO_OK) {
    return {nullptr, oido_status_message(status)};
  }

  oido_self_test(engine->handle, &engine->self_test);
  if (!engine->self_test.sums_right) {
    return {
        nullptr,
        "the self-test got wrong sums, as it does when the supply sags; use a shorter USB cable "
        "and a power supply of 1 A or more, then restart"};
  }
  return {engine, nullptr};
}

Loaded<const Grammar> load_grammar(const Engine &engine, std::span<const uint8_t> bytes,
                                   std::shared_ptr<const uint8_t[]> owner) {
  auto grammar = std::make_shared<Grammar>();
  const oido_status status =
      oido_grammar_open(&grammar->handle, &engine.model, bytes.data(), bytes.size());
  if (status != OIDO_OK) {
    return {nullptr, oido_status_message(status)};
  }
  grammar->memory = std::move(owner);
  return {grammar, nullptr};
}

Loaded<const Grammar> load_saved_grammar(const Engine &engine, std::span<const uint8_t> partition) {
  const size_t size = std::min(oido_stored_size(partition.data()), partition.size());
  if (size == 0) {
    return {nullptr, "none has been saved"};
  }
  const std::shared_ptr<uint8_t[]> copy = port::allocate(port::Heap::LARGE, size);
  if (!copy) {
    return {nullptr, oido_status_message(OIDO_NO_MEMORY)};
  }
  std::copy_n(partition.data(), size, copy.get());
  return load_grammar(engine, {copy.get(), size}, copy);
}

}  // namespace esphome::oido
