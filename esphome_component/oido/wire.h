// The fields of frames and messages, as docs/link.md lays them out.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "turn.h"

namespace esphome::oido {

class Writer {
 public:
  Writer &u8(uint8_t value) { return this->integer_(value, 1); }
  Writer &u16(uint16_t value) { return this->integer_(value, 2); }
  Writer &u32(uint32_t value) { return this->integer_(value, 4); }

  Writer &raw(std::span<const uint8_t> data) {
    for (const uint8_t byte : data) {
      this->bytes.push_back(byte);
    }
    return *this;
  }

  Writer &string(std::string_view text) {
    return this->raw({reinterpret_cast<const uint8_t *>(text.data()), text.size()}).u8(0);
  }

  Writer &mac_address() {
    uint8_t address[MAC_ADDRESS_SIZE];
    get_mac_address_raw(address);
    return this->raw(address);
  }

  /// For a turn that is over. One with a fault has no result of its own.
  Writer &result(const Turn &turn) {
    constexpr size_t DIAGNOSTIC_BYTES = 159;
    if (turn.fault != Fault::NONE) {
      this->u8(OIDO_NONE).u8(OIDO_NO_SPEECH).u8(0).u32(0).u32(0).u32(0);
      return this->string("").string("").string("");
    }
    const oido_result &result = turn.result;
    this->u8(result.kind).u8(result.reason).u8(result.confidence);
    this->u32(result.grammar_hash).u32(result.samples).u32(result.speech_end).string(result.text);
    this->string(std::string_view(result.heard).substr(0, DIAGNOSTIC_BYTES));
    return this->string(std::string_view(result.nearest).substr(0, DIAGNOSTIC_BYTES));
  }

  Writer &checksum() { return this->u32(oido_crc32(0, this->bytes.data(), this->bytes.size())); }

  std::vector<uint8_t> bytes;

 protected:
  Writer &integer_(uint32_t value, int size) {
    for (int i = 0; i < size; i++) {
      this->bytes.push_back(value >> 8 * i);
    }
    return *this;
  }
};

/// Gives zeros once the message has run out, and remembers that it has.
class Reader {
 public:
  explicit Reader(std::span<const uint8_t> message) : rest(message) {}

  uint8_t u8() { return this->integer_(1); }
  uint16_t u16() { return this->integer_(2); }
  uint32_t u32() { return this->integer_(4); }

  /// A last field, which earlier releases don't send.
  std::string last_string() const { return {this->rest.begin(), std::ranges::find(this->rest, 0)}; }

  std::span<const uint8_t> rest;
  bool is_short{false};

 protected:
  uint32_t integer_(size_t size) {
    this->is_short |= this->rest.size() < size;
    uint32_t value = 0;
    for (size_t i = 0; i < size && !this->is_short; i++) {
      value |= static_cast<uint32_t>(this->rest.front()) << 8 * i;
      this->rest = this->rest.subspan(1);
    }
    return value;
  }
};

enum class Status : uint8_t { OK, BUSY, UNKNOWN, OTHER_GRAMMAR, REFUSED };

/// A reply's status, and its fields or cause.
struct Reply {
  Reply(Writer fields = {}) : fields(std::move(fields)) {}
  Reply(Status status, std::string_view cause) : status(status) { this->fields.string(cause); }

  Status status{Status::OK};
  Writer fields;
};

/// The most bytes in one `write` or `audio` request. The native API keeps a receive buffer of the
/// longest request in SRAM, and this much audio already lasts 128 ms.
static constexpr uint32_t CHUNK_BYTES = 4096;

}  // namespace esphome::oido
