# Shows the satellite's state on WS2812 LEDs.
light:
  - platform: esp32_rmt_led_strip
    id: leds
    pin: ${led_pin}
    num_leds: ${led_count}
    chipset: WS2812
    channel_colors: GRB
    default_transition_length: 0s

script:
  - id: show_color
    parameters:
      red: float
      green: float
      blue: float
    then:
      - lambda: |-
          const float brightness = std::max({red, green, blue});
          auto call = id(leds).make_call().set_state(brightness > 0);
          if (brightness > 0) call.set_rgb(red, green, blue).set_brightness(brightness);
          call.perform();
