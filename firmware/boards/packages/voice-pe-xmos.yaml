# Add this to the Voice PE. It starts the XMOS audio processor, without which there is no sound in
# or out. ESPHome downloads the maker's component and the processor's firmware.
substitutions:
  # This branch moves. No release has been tried with our ESPHome; to hold one, set this to its tag.
  xmos_source: github://esphome/home-assistant-voice-pe@dev

external_components:
  - source: ${xmos_source}
    components: [voice_kit]

voice_kit:
  i2c_id: codec_bus
  reset_pin: GPIO4
  firmware:
    url: https://github.com/esphome/voice-kit-xmos-firmware/releases/download/v1.3.1/ffva_v1.3.1_upgrade.bin
    version: "1.3.1"
    md5: 964635c5bf125529dab14a2472a15401
