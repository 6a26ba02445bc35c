# An INMP441 microphone, with its L/R pin to ground and VDD to 3.3 V.
substitutions:
  microphone_ws_pin: GPIO4
  microphone_sck_pin: GPIO5
  microphone_sd_pin: GPIO6

i2s_audio:
  - id: microphone_bus
    i2s_lrclk_pin: ${microphone_ws_pin}
    i2s_bclk_pin: ${microphone_sck_pin}

microphone:
  - platform: i2s_audio
    id: room
    i2s_audio_id: microphone_bus
    i2s_din_pin: ${microphone_sd_pin}
    adc_type: external
    channel: left
    sample_rate: 16000
    bits_per_sample: 32bit

oido:
  microphone:
    microphone: room
    # Speech at 60 dB SPL reaches this microphone at about -60 dBFS, so 16 bits would lose much.
    gain_factor: 8
