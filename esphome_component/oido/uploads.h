#pragma once

#include "recognizer.h"
#include "wire.h"

namespace esphome::oido {

/// The link's `begin`, `write` and `commit`: takes in a grammar or a model, one at a time.
class Uploads {
 public:
  explicit Uploads(Recognizer &recognizer) : recognizer_(recognizer), store_(recognizer.store()) {}

  Reply begin(uint8_t target, uint32_t size, uint32_t hash);
  Reply write(uint32_t hash, uint32_t offset, std::span<const uint8_t> bytes);
  Reply commit(uint32_t hash);
  void drop_if_forgotten();
  bool is_writing_model() const { return this->upload_ && this->upload_->holds_model; }

 protected:
  enum class Target : uint8_t { GRAMMAR, MODEL, PASSING_GRAMMAR, SPARE_MODEL };

  struct Upload {
    Target target;
    uint32_t size, hash, received, asked_at_ms;
    std::shared_ptr<uint8_t[]> memory;  // a grammar's
    bool holds_model;                   // the store has no model until this upload reloads it
    int pending_jobs;
    bool checking;
    std::shared_ptr<const Grammar> grammar;
    const char *problem;
  };

  bool must_wait_(Target target) const;
  std::shared_ptr<Upload> find_(uint32_t hash);
  void write_flash_(const std::shared_ptr<Upload> &upload, std::span<const uint8_t> bytes);
  void check_model_(const std::shared_ptr<Upload> &upload);
  void check_grammar_(const std::shared_ptr<Upload> &upload);

  Recognizer &recognizer_;
  Store &store_;
  std::shared_ptr<Upload> upload_;
  bool restoring_{false};
};

}  // namespace esphome::oido
