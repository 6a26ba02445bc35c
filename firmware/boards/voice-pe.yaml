# Home Assistant Voice Preview Edition. Your own file must add packages/voice-pe-xmos.yaml.
substitutions:
  name: oido-voice-pe
  friendly_name: Oído Voice PE
  # As in the maker's firmware.
  flash_mode: dio
  led_pin: GPIO21
  led_count: 12
  speaker_channels: 2
  quietest: 40%
  loudest: 85%
  # The XMOS gives its processed sound with automatic gain on channel 0, and without on channel 1.
  wake_word_channel: 1
  wake_word_gain: 4
  shared_bus: "false"

packages:
  - !include packages/chip.yaml
  - !include packages/satellite.yaml
  - !include packages/button.yaml
  - !include packages/led-strip.yaml

esphome:
  on_boot:
    # After the codec has settled, so that the speaker doesn't pop.
    - priority: 300
      then:
        - delay: 1s
        - output.turn_on: amplifier

i2c:
  - id: codec_bus
    sda: GPIO5
    scl: GPIO6
    frequency: 400kHz

audio_dac:
  - platform: aic3204
    id: codec
    i2c_id: codec_bus

# The XMOS clocks both buses.
i2s_audio:
  - id: microphone_bus
    i2s_lrclk_pin: GPIO14
    i2s_bclk_pin: GPIO13
  - id: speaker_bus
    i2s_lrclk_pin: GPIO7
    i2s_bclk_pin: GPIO8

microphone:
  - platform: i2s_audio
    id: room
    i2s_audio_id: microphone_bus
    i2s_mode: secondary
    i2s_din_pin: GPIO15
    adc_type: external
    channel: stereo
    sample_rate: 16000
    bits_per_sample: 32bit

speaker:
  - platform: i2s_audio
    id: loudspeaker
    i2s_audio_id: speaker_bus
    i2s_mode: secondary
    i2s_dout_pin: GPIO10
    dac_type: external
    audio_dac: codec
    channel: stereo
    sample_rate: 48000
    bits_per_sample: 32bit
    buffer_duration: 100ms
    timeout: never

output:
  - platform: gpio
    id: amplifier
    pin: GPIO47

power_supply:
  - id: led_power
    pin:
      number: GPIO45
      ignore_strapping_warning: true

light:
  - id: !extend leds
    power_supply: led_power

binary_sensor:
  - platform: gpio
    id: mute_slider
    pin:
      number: GPIO3
      ignore_strapping_warning: true
    trigger_on_initial_state: true
    on_state:
      - lambda: id(room).set_mute_state(x || id(mute).state);

# The slider wins over the switch in Home Assistant.
switch:
  - id: !extend mute
    turn_off_action:
      - lambda: id(room).set_mute_state(id(mute_slider).state);

sensor:
  - platform: rotary_encoder
    id: dial
    pin_a: GPIO16
    pin_b: GPIO18
    resolution: 2
    on_clockwise:
      - media_player.volume_up: player
    on_anticlockwise:
      - media_player.volume_down: player
