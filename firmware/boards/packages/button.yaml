# The button on GPIO0 starts a command, or stops a command, a reply or a ringing timer.
binary_sensor:
  - platform: gpio
    id: talk_button
    pin:
      number: GPIO0
      mode: INPUT_PULLUP
      inverted: true
      ignore_strapping_warning: true
    filters:
      - delayed_on_off: 20ms
    on_press:
      - script.execute:
          id: attend
          wake_word: ""
