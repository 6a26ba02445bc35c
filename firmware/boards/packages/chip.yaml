# What every board has: an ESP32-S3 with 16 MB of flash and 8 MB or more of octal PSRAM.
substitutions:
  flash_mode: qio

esphome:
  name: ${name}
  friendly_name: ${friendly_name}
  min_version: 2026.12.0

esp32:
  variant: esp32s3
  cpu_frequency: 240MHz
  flash_size: 16MB
  flash_mode: ${flash_mode}
  flash_frequency: 80MHz
  framework:
    type: esp-idf

psram:
  mode: octal
  speed: 80MHz

# ESPHome finds this beside this file, so a remote package brings its own version of the component.
external_components:
  - source:
      type: local
      path: ../../../esphome_component

# At its default level, DEBUG, the log shows what was said.
logger:
  hardware_uart: USB_SERIAL_JTAG

oido:
  id: stt
