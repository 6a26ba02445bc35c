#ifdef USE_ESP32

#include <esp_heap_caps.h>
#include <esp_partition.h>
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#include <oido.h>

#include <algorithm>

#include "esphome/core/defines.h"
#include "port.h"

#ifdef USE_OIDO_SERIAL
#include <driver/usb_serial_jtag.h>
#endif

namespace esphome::oido::port {

// ESPHome's loop has this core and this priority, so the two take turns at every 1 ms tick and
// neither the loop nor its watchdog waits for the network. Wi-Fi keeps core 0. The task must be
// pinned: its first vector instruction would otherwise pin it wherever it happened to be.
static constexpr BaseType_t TASK_CORE = 1;
static constexpr UBaseType_t TASK_PRIORITY = 1;
// The margin is for the flash driver and for the saved registers of the two coprocessors.
static constexpr uint32_t TASK_STACK_BYTES = OIDO_STACK_BYTES + 3072;

static TaskHandle_t task = nullptr;

static uint32_t capabilities(Heap heap) {
  return MALLOC_CAP_8BIT | (heap == Heap::FAST ? MALLOC_CAP_INTERNAL : MALLOC_CAP_SPIRAM);
}

size_t available(Heap heap) { return heap_caps_get_largest_free_block(capabilities(heap)); }

Buffer allocate(Heap heap, size_t size) {
  return Buffer(static_cast<uint8_t *>(heap_caps_malloc(size, capabilities(heap))));
}

Partition open_partition(const char *label) {
  const esp_partition_t *partition =
      esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, label);
  const void *bytes;
  esp_partition_mmap_handle_t mapping;
  if (partition == nullptr ||
      esp_partition_mmap(partition, 0, partition->size, ESP_PARTITION_MMAP_DATA, &bytes,
                         &mapping) != ESP_OK) {
    return {};
  }
  return {{static_cast<const uint8_t *>(bytes), partition->size}, partition};
}

// The driver drops what the cache holds of the mapping after each erase and write.
bool write_partition(const Partition &partition, size_t offset, std::span<const uint8_t> piece) {
  const auto *flash = static_cast<const esp_partition_t *>(partition.handle);
  const size_t from = partition.erased_for(offset);
  const size_t to = partition.erased_for(offset + piece.size());
  return (from == to || esp_partition_erase_range(flash, from, to - from) == ESP_OK) &&
         esp_partition_write(flash, offset, piece.data(), piece.size()) == ESP_OK;
}

bool start_task(void (*run)(void *), void *argument) {
  return xTaskCreatePinnedToCore(run, "oido", TASK_STACK_BYTES, argument, TASK_PRIORITY, &task,
                                 TASK_CORE) == pdPASS;
}

void sleep_task() { ulTaskNotifyTake(pdTRUE, portMAX_DELAY); }

void rest_task() { vTaskDelay(1); }

void wake_task() { xTaskNotifyGive(task); }

#ifdef USE_OIDO_SERIAL
// The driver drops what it has no room for, so it must hold the longest request.
static constexpr uint32_t SERIAL_RECEIVE_BYTES = 8192;
static constexpr uint32_t SERIAL_SEND_BYTES = 1024;
static constexpr uint32_t SERIAL_TIMEOUT_MS = 20;

bool open_serial() {
  // The logger installs the driver with buffers too small for us, and works as well with ours.
  if (usb_serial_jtag_is_driver_installed()) {
    usb_serial_jtag_wait_tx_done(pdMS_TO_TICKS(SERIAL_TIMEOUT_MS));
    usb_serial_jtag_driver_uninstall();
  }
  usb_serial_jtag_driver_config_t config{};
  config.tx_buffer_size = SERIAL_SEND_BYTES;
  config.rx_buffer_size = SERIAL_RECEIVE_BYTES;
  return usb_serial_jtag_driver_install(&config) == ESP_OK;
}

size_t read_serial(std::span<char> buffer) {
  return usb_serial_jtag_read_bytes(buffer.data(), buffer.size(), 0);
}

void write_serial(std::span<const char> text) {
  // The driver takes a piece whole or not at all.
  while (!text.empty()) {
    const size_t size = std::min<size_t>(text.size(), SERIAL_SEND_BYTES / 2);
    if (usb_serial_jtag_write_bytes(text.data(), size, pdMS_TO_TICKS(SERIAL_TIMEOUT_MS)) == 0) {
      return;
    }
    text = text.subspan(size);
  }
}
#endif

}  // namespace esphome::oido::port

#endif
