// The component's side of the link, on one thread, with its flash, serial port and clock in memory.
//
// An input is a series of steps: a byte for the kind, two for a size, and that many bytes. It is
// built with -fno-access-control, to do the work of the component's task between the steps.
#include "esphome/components/oido/link.h"

#include "esphome/components/oido/serial_transport.h"
#include "esphome/core/alloc_helpers.h"
#include "esphome/core/application.h"
#include "fuzz.h"

static constexpr size_t PARTITION_BYTES = 128 * 1024;

enum Step : uint8_t { MESSAGE, LINE, RAW_SERIAL, WAIT, GRAMMAR, STEPS };

static file model;
static std::shared_ptr<esphome::oido::Engine> engine;
static uint8_t *flash[2];
static std::string serial_input;
static uint32_t clock_ms;

namespace esphome {

uint32_t millis() { return clock_ms; }
uint64_t millis_64() { return clock_ms; }
uint32_t micros() { return 1000 * clock_ms; }
void delay(uint32_t) {}
void arch_restart() { abort(); }

namespace oido::port {

size_t available(Heap) { return 1 << 20; }
Buffer allocate(Heap, size_t size) { return Buffer(static_cast<uint8_t *>(std::malloc(size))); }
Partition open_partition(const char *label) {
  return {{flash[std::strcmp(label, "oido_model") != 0], PARTITION_BYTES}};
}
bool write_partition(const Partition &partition, size_t offset, std::span<const uint8_t> piece) {
  std::ranges::copy(piece, const_cast<uint8_t *>(partition.bytes.data()) + offset);
  return true;
}
bool start_task(void (*)(void *), void *) { return true; }
void sleep_task() {}
void wake_task() {}
void rest_task() {}
bool open_serial() { return true; }
size_t read_serial(std::span<char> buffer) {
  const size_t size = serial_input.copy(buffer.data(), buffer.size());
  serial_input.erase(0, size);
  return size;
}
void write_serial(std::span<const char> text) { REQUIRE(text.size() <= 22'000); }

}  // namespace oido::port
}  // namespace esphome

using namespace esphome;
using namespace esphome::oido;

struct Device {
  Recognizer recognizer;
  Listener listener{&recognizer};
  Link link{&listener};
  SerialTransport serial{&link};

  Device() {
    Store &store = recognizer.store();
    store.model_partition_ = port::open_partition("oido_model");
    store.grammar_partition_ = port::open_partition("oido_grammar");
    std::memcpy(flash[0], model.data, model.size);
    std::memset(flash[1], 0xFF, OIDO_PREFIX_BYTES);
    store.engine_ = engine;
    store.problem_ = "";
    link.setup();
  }

  void work() {
    while (recognizer.worker().run_job_() || recognizer.worker().advance_turn_()) {
    }
    recognizer.loop();
    link.loop();
  }

  void ask(const std::vector<uint8_t> &request) {
    const auto reply = link.answer(request, true).bytes;
    REQUIRE(reply.size() >= 4 && reply.size() <= 16'384 && reply[1] <= 4);
    REQUIRE(request.size() < 4 || (reply[2] == request[2] && reply[3] == request[3]));
  }

  // With a right checksum, which the fuzzer would never find.
  void send_grammar(std::span<const uint8_t> body) {
    const uint32_t hash = oido_crc32(0, body.data(), body.size());
    const uint32_t size = OIDO_PREFIX_BYTES + body.size();
    const auto request = [](uint8_t operation) { return Writer().u8(1).u8(operation).u16(0); };
    ask(request(1).u8(0).u32(size).u32(hash).bytes);
    Writer write = request(2).u32(hash).u32(0);
    ask(write.u8('O').u8('I').u8('D').u8('G').u32(1).u32(size).u32(hash).raw(body).bytes);
    for (int i = 0; i < 2; i++) {
      ask(request(3).u32(hash).bytes);
      work();
    }
  }

  void take(uint8_t step, std::span<const uint8_t> bytes) {
    switch (step % STEPS) {
      case MESSAGE:
        return ask({bytes.begin(), bytes.end()});
      case LINE:
        serial_input += "oido>" + base64_encode(Writer().raw(bytes).checksum().bytes) + "\n";
        return serial.receive_();
      case RAW_SERIAL:
        serial_input.append(bytes.begin(), bytes.end());
        return serial.receive_();
      case WAIT:
        clock_ms += 1000 * bytes.size();
        return;
      case GRAMMAR:
        return send_grammar(bytes);
    }
  }
};

int LLVMFuzzerInitialize(int *, char ***) {
  App.pre_setup("fuzzed", 6, "fuzzed", 6);
  static file models[MOST_COMPANIONS];
  REQUIRE(read_companions("model", models));
  model = models[0];
  for (uint8_t *&partition : flash) partition = allocate_file(PARTITION_BYTES).data;
  engine = load_engine({model.data, model.size}, 0).value;
  REQUIRE(engine && model.size <= PARTITION_BYTES);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  limit_time();
  serial_input.clear();
  clock_ms = UINT32_MAX - 5000;
  Device device;
  for (Reader input({data, size}); !input.rest.empty();) {
    const uint8_t step = input.u8();
    const size_t length = input.u16();
    if (input.is_short) break;
    const auto bytes = input.rest.first(std::min(length, input.rest.size()));
    input.rest = input.rest.subspan(bytes.size());
    device.take(step & 0x7F, bytes);
    // With the high bit, the next request comes before the task has had its turn.
    if (step < 0x80) device.work();
  }
  // Whatever was asked, a device that is left alone is free again.
  for (int i = 0; i < 4; i++) {
    clock_ms += 11'000;
    device.work();
  }
  REQUIRE(!device.link.is_busy_());
  return 0;
}
