#include "uploads.h"

#include <utility>

#include "esphome/core/alloc_helpers.h"
#include "esphome/core/hal.h"

namespace esphome::oido {

static constexpr uint32_t FORGOTTEN_MS = 10'000;
// Chunks that wait in SRAM for the flash: enough to keep it busy while the next is on its way.
static constexpr int MOST_PENDING_JOBS = 3;
static const char *const OTHER_HASH = "the file is not the one that was announced";

Reply Uploads::begin(uint8_t target_number, uint32_t size, uint32_t hash) {
  const auto target = static_cast<Target>(target_number);
  if (target > Target::SPARE_MODEL) {
    return {Status::REFUSED, "unknown kind of file"};
  }
  // A client that has lost its connection goes on from what has been received.
  if (const auto &last = this->upload_; last && last->target == target && last->size == size &&
                                        last->hash == hash && !last->problem) {
    last->asked_at_ms = millis();
    return {};
  }
  if (this->must_wait_(target)) {
    return {Status::BUSY, ""};
  }
  if (target == Target::SPARE_MODEL && !this->store_.has_lost_model()) {
    return {Status::REFUSED, "the device has a model in its flash"};
  }
  const bool is_model = target == Target::MODEL || target == Target::SPARE_MODEL;
  const size_t room =
      (is_model ? this->store_.model_partition() : this->store_.grammar_partition()).bytes.size();
  if (room == 0 || (!is_model && !this->store_.engine())) {
    return {Status::REFUSED, this->store_.problem()};
  }
  if (size == 0 || size > room) {
    return {
        Status::REFUSED,
        str_sprintf("it has %u bytes and the device has room for %zu; raise `%s` in its YAML "
                    "and install that over USB",
                    static_cast<unsigned>(size), room, is_model ? "model_space" : "grammar_space")};
  }

  this->upload_ = nullptr;
  auto upload = std::make_shared<Upload>();
  upload->target = target;
  upload->size = size;
  upload->hash = hash;
  upload->asked_at_ms = millis();
  if (is_model) {
    this->recognizer_.end_current(Fault::BUSY);
    this->store_.unload_model();
    upload->holds_model = true;
  } else if (!(upload->memory = port::allocate(port::Heap::LARGE, size))) {
    return {Status::REFUSED, oido_status_message(OIDO_NO_MEMORY)};
  }
  this->upload_ = upload;
  return {};
}

Reply Uploads::write(uint32_t hash, uint32_t offset, std::span<const uint8_t> bytes) {
  const auto upload = this->find_(hash);
  if (!upload) {
    return {Status::UNKNOWN, ""};
  }
  if (upload->problem) {
    return {Status::REFUSED, upload->problem};
  }
  bytes =
      bytes.first(std::min<size_t>({bytes.size(), upload->size - upload->received, CHUNK_BYTES}));
  if (offset == upload->received && !bytes.empty() && upload->pending_jobs < MOST_PENDING_JOBS) {
    if (upload->memory) {
      std::ranges::copy(bytes, upload->memory.get() + offset);
    } else {
      this->write_flash_(upload, bytes);
    }
    upload->received += bytes.size();
  }
  return Writer().u32(upload->received);
}

Reply Uploads::commit(uint32_t hash) {
  const auto upload = this->find_(hash);
  if (!upload) {
    const bool in_use = this->store_.engine() &&
                        (this->store_.engine()->model.hash == hash ||
                         (this->store_.home() && this->store_.home()->handle.hash == hash));
    return in_use ? Reply() : Reply(Status::UNKNOWN, "");
  }
  if (upload->received < upload->size) {
    return {Status::REFUSED, oido_status_message(OIDO_CUT_OFF)};
  }
  if (!std::exchange(upload->checking, true)) {
    upload->memory ? this->check_grammar_(upload) : this->check_model_(upload);
  }
  if (upload->pending_jobs > 0) {
    return {Status::BUSY, ""};
  }
  if (upload->problem) {
    return {Status::REFUSED, upload->problem};
  }
  if (upload->grammar) {
    if (this->recognizer_.is_busy()) {
      return {Status::BUSY, ""};
    }
    this->store_.use_grammar(upload->grammar, upload->target == Target::GRAMMAR);
  }
  this->upload_ = nullptr;
  return {};
}

void Uploads::drop_if_forgotten() {
  if (!this->upload_ || this->upload_->pending_jobs > 0 ||
      millis() - this->upload_->asked_at_ms < FORGOTTEN_MS) {
    return;
  }
  if (this->upload_->holds_model) {
    // The old model is whole if nothing was written. If not, this finds out what is wrong.
    this->restoring_ = true;
    this->store_.reload_model([this] { this->restoring_ = false; });
  }
  this->upload_ = nullptr;
}

bool Uploads::must_wait_(Target target) const {
  if (this->is_writing_model()) {
    // Two clients that broke off each other's models would never finish.
    return target != Target::MODEL || this->upload_->target != Target::SPARE_MODEL ||
           this->upload_->checking;
  }
  return this->restoring_ || (target == Target::MODEL && this->recognizer_.is_busy());
}

std::shared_ptr<Uploads::Upload> Uploads::find_(uint32_t hash) {
  if (!this->upload_ || this->upload_->hash != hash) {
    return nullptr;
  }
  this->upload_->asked_at_ms = millis();
  return this->upload_;
}

void Uploads::write_flash_(const std::shared_ptr<Upload> &upload, std::span<const uint8_t> bytes) {
  upload->pending_jobs++;
  this->recognizer_.worker().post([upload, flash = this->store_.model_partition(),
                                   offset = upload->received,
                                   piece = std::vector<uint8_t>(bytes.begin(), bytes.end())] {
    return [upload, written = port::write_partition(flash, offset, piece)] {
      upload->pending_jobs--;
      if (!written) {
        upload->problem = "the flash could not be written";
      }
    };
  });
}

void Uploads::check_model_(const std::shared_ptr<Upload> &upload) {
  upload->pending_jobs++;
  this->store_.reload_model([this, upload] {
    upload->pending_jobs--;
    upload->holds_model = false;
    if (!this->store_.engine()) {
      upload->problem = this->store_.problem();
    } else if (this->store_.engine()->model.hash != upload->hash) {
      upload->problem = OTHER_HASH;
    }
  });
}

void Uploads::check_grammar_(const std::shared_ptr<Upload> &upload) {
  upload->pending_jobs++;
  this->recognizer_.worker().post([upload, engine = this->store_.engine()] {
    const auto grammar =
        load_grammar(*engine, {upload->memory.get(), upload->size}, upload->memory);
    return [upload, grammar] {
      upload->pending_jobs--;
      upload->grammar = grammar.value;
      const bool other = grammar.value && grammar.value->handle.hash != upload->hash;
      upload->problem = other ? OTHER_HASH : grammar.problem;
    };
  });
}

}  // namespace esphome::oido
