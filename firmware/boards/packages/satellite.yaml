# A voice satellite. The board supplies a microphone `room`, a speaker `loudspeaker` that takes
# 48 kHz, and a script `show_color` with the parameters red, green and blue (0 to 1).
substitutions:
  wifi_ssid: your network
  wifi_password: your password
  speaker_channels: 1
  quietest: 0%
  loudest: 100%

# Once it is sure of PSRAM, ESPHome puts Wi-Fi's buffers there, which leaves SRAM for the engine.
psram:
  ignore_not_found: false

# There is no fallback access point, which would let a neighbour in whenever Wi-Fi is down.
wifi:
  ssid: ${wifi_ssid}
  password: ${wifi_password}
  reboot_timeout: 0s

# Home Assistant sets the key, unless your own file does.
# Local phrases go on working while Home Assistant is away, so its absence is no reason to restart.
api:
  encryption:
  reboot_timeout: 0s

# The component makes this ask for the API's key.
ota:
  - platform: esphome
    id: updates

microphone:
  - platform: oido
    id: text_microphone

oido:
  microphone:
    microphone: room
  on_error:
    - then:
        - script.execute: show_error

voice_assistant:
  id: assistant
  microphone: text_microphone
  media_player: player
  on_error:
    - if:
        condition:
          lambda: return code != "duplicate_wake_up_detected";
        then:
          - script.execute: show_error
  on_timer_finished:
    - script.execute: ring

speaker:
  - platform: mixer
    id: mixed
    output_speaker: loudspeaker
    num_channels: ${speaker_channels}
    source_speakers:
      - id: replies
        timeout: 100ms
      - id: music
        timeout: 100ms
      - id: tones
        timeout: 100ms
  - platform: resampler
    id: tones_at_any_rate
    output_speaker: tones
    sample_rate: 48000
    bits_per_sample: 16

media_player:
  - platform: speaker
    id: player
    name: Speaker
    volume_min: ${quietest}
    volume_max: ${loudest}
    # Each pipeline takes this much of the 1.5 MB of PSRAM that Oído leaves free.
    buffer_size: 400000
    announcement_pipeline:
      speaker: replies
      sample_rate: 48000
      num_channels: 1
    media_pipeline:
      speaker: music
      sample_rate: 48000
      num_channels: ${speaker_channels}

rtttl:
  speaker: tones_at_any_rate

switch:
  - platform: template
    id: mute
    name: Mute
    icon: mdi:microphone-off
    entity_category: config
    optimistic: true
    restore_mode: RESTORE_DEFAULT_OFF
    turn_on_action:
      - microphone.mute: room
    turn_off_action:
      - microphone.unmute: room
    # Otherwise it is saved up to a minute later, and a power cut before that would unmute it.
    on_turn_on:
      - lambda: global_preferences->sync();

sensor:
  - platform: oido
    latency:
      name: Latency
    real_time_factor:
      name: Real-time factor

script:
  # For a button or a wake word: stops what is going on, or else starts listening.
  - id: attend
    parameters:
      wake_word: string
    then:
      - lambda: |-
          if (id(ring).is_running()) {
            id(ring).stop();
          } else if (id(assistant).is_running()) {
            id(assistant).request_stop();
          } else if (id(stt).is_listening()) {
            id(stt).finish();
          } else {
            id(stt).start(wake_word);
          }

  - id: ring
    mode: restart
    then:
      # On a board whose microphone and speaker share a bus, a tone would be lost during a turn.
      - wait_until:
          not:
            oido.is_listening:
      - repeat:
          count: 300
          then:
            - rtttl.play: "timer:d=16,o=6,b=120:e,p,e,p,e,p,4a"
            - delay: 3s

  # The light is red while this runs.
  - id: show_error
    mode: restart
    then:
      - delay: 1s

binary_sensor:
  - platform: template
    id: in_conversation
    lambda: return id(stt).is_listening() || id(assistant).is_running() || id(ring).is_running();
    on_state:
      - mixer_speaker.apply_ducking:
          id: music
          decibel_reduction: !lambda "return x ? 25 : 0;"
          duration: 100ms

interval:
  - interval: 50ms
    then:
      - lambda: |-
          static uint32_t shown = UINT32_MAX;
          const uint32_t color = id(show_error).is_running()           ? 0xFF0000
                                 : id(ring).is_running()               ? 0xFFC000
                                 : id(room).get_mute_state()           ? 0x600000
                                 : id(stt).is_listening()              ? 0x0060FF
                                 : id(stt).recognizer().hears_room()   ? 0x002060
                                 : id(assistant).is_running()          ? 0x00FF60
                                 : !id(assistant).get_api_connection() ? 0x603000
                                                                       : 0;
          if (color != shown) {
            shown = color;
            id(show_color).execute((color >> 16) / 255.0f, (color >> 8 & 255) / 255.0f,
                                   (color & 255) / 255.0f);
          }
