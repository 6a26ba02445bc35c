# Espressif ESP32-S3-BOX-3. Its screen takes the colour of the satellite's state.
substitutions:
  name: oido-box-3
  friendly_name: Oído BOX-3
  quietest: 50%
  loudest: 80%
  wake_word_channel: 0
  wake_word_gain: 1
  # It can't listen while it plays.
  shared_bus: "true"

packages:
  - !include packages/chip.yaml
  - !include packages/satellite.yaml
  - !include packages/button.yaml

i2c:
  - id: codec_bus
    sda: GPIO8
    scl: GPIO18

audio_adc:
  - platform: es7210
    id: microphone_codec
    sample_rate: 16000
    bits_per_sample: 16bit

audio_dac:
  - platform: es8311
    id: speaker_codec
    sample_rate: 48000
    bits_per_sample: 16bit

i2s_audio:
  - i2s_mclk_pin: GPIO2
    i2s_bclk_pin: GPIO17
    i2s_lrclk_pin:
      number: GPIO45
      ignore_strapping_warning: true

microphone:
  - platform: i2s_audio
    id: room
    i2s_din_pin: GPIO16
    adc_type: external
    sample_rate: 16000
    bits_per_sample: 16bit

speaker:
  - platform: i2s_audio
    id: loudspeaker
    i2s_dout_pin: GPIO15
    dac_type: external
    audio_dac: speaker_codec
    channel: left
    sample_rate: 48000
    buffer_duration: 100ms
    timeout: 100ms

switch:
  - platform: gpio
    id: amplifier
    pin:
      number: GPIO46
      ignore_strapping_warning: true
    restore_mode: ALWAYS_ON

output:
  - platform: gpio
    id: backlight
    pin: GPIO47

spi:
  - clk_pin: GPIO7
    mosi_pin: GPIO6

globals:
  - id: screen_color
    type: Color

display:
  - platform: mipi_spi
    id: screen
    model: S3BOX
    reset_pin:
      number: GPIO48
      inverted: true
    update_interval: never
    lambda: it.filled_circle(it.get_width() / 2, it.get_height() / 2, 80, id(screen_color));

script:
  - id: show_color
    parameters:
      red: float
      green: float
      blue: float
    then:
      - lambda: |-
          id(screen_color) = Color(red * 255, green * 255, blue * 255);
          id(backlight).set_state(red + green + blue > 0);
      - component.update: screen
