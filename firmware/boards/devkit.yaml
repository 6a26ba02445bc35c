# An ESP32-S3 DevKit with an N16R8 module, an INMP441 microphone and, for replies, a MAX98357A.
substitutions:
  name: oido-devkit
  friendly_name: Oído DevKit
  speaker_lrc_pin: GPIO16
  speaker_bclk_pin: GPIO15
  speaker_din_pin: GPIO7
  # GPIO38 on version 1.1 of Espressif's own DevKitC-1.
  led_pin: GPIO48
  led_count: 1
  wake_word_channel: 0
  wake_word_gain: 4
  shared_bus: "false"

packages:
  - !include packages/chip.yaml
  - !include packages/satellite.yaml
  - !include packages/inmp441.yaml
  - !include packages/button.yaml
  - !include packages/led-strip.yaml

i2s_audio:
  - id: speaker_bus
    i2s_lrclk_pin: ${speaker_lrc_pin}
    i2s_bclk_pin: ${speaker_bclk_pin}

speaker:
  - platform: i2s_audio
    id: loudspeaker
    i2s_audio_id: speaker_bus
    i2s_dout_pin: ${speaker_din_pin}
    dac_type: external
    sample_rate: 48000
