// The port for ESP-IDF and for computers. The simulator brings its own.
#include "port.h"

#if defined(ESP_PLATFORM)

#include "esp32s3/rom/cache.h"
#include "esp_cpu.h"
#include "soc/soc.h"

#define LINE_BYTES 64u

uint32_t oido_port_cycles(void) { return esp_cpu_get_cycle_count(); }

// Define OIDO_NO_PRELOAD if another driver, such as that of an RGB panel, needs the preloader.
void oido_port_preload(const void *address, size_t bytes) {
#ifndef OIDO_NO_PRELOAD
  static bool running;
  static uint32_t automatic;
  if (running) {
    while (!Cache_DCache_Preload_Done()) {
    }
    Cache_End_DCache_Preload(automatic);
  }
  uint32_t start = (uint32_t)address & ~(LINE_BYTES - 1);
  uint32_t end = ((uint32_t)address + bytes + LINE_BYTES - 1) & ~(LINE_BYTES - 1);
  running = bytes && start >= SOC_EXTRAM_DATA_LOW && end <= SOC_EXTRAM_DATA_HIGH;
  if (running) automatic = Cache_Start_DCache_Preload(start, end - start, 0);
#endif
}

#elif !defined(OIDO_SIMULATOR)

uint32_t oido_port_cycles(void) { return 0; }

void oido_port_preload(const void *address, size_t bytes) {
  (void)address;
  (void)bytes;
}

#endif
