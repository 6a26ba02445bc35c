# Add this to a satellite for a wake word. ESPHome downloads its model.
substitutions:
  wake_word_model: okay_nabu

micro_wake_word:
  id: waker
  microphone:
    microphone: room
    channels: ${wake_word_channel}
    gain_factor: ${wake_word_gain}
  stop_after_detection: false
  models:
    - model: ${wake_word_model}
  on_wake_word_detected:
    - script.execute:
        id: attend
        wake_word: !lambda return wake_word;

voice_assistant:
  micro_wake_word: waker

# The wake word gives way to recognition, and to a speaker that needs the microphone's bus.
interval:
  - interval: 100ms
    startup_delay: 1s
    then:
      - lambda: |-
          const bool playing = !id(replies).is_stopped() || !id(music).is_stopped() ||
                               id(assistant).is_running() || id(ring).is_running();
          const bool wanted = !id(room).get_mute_state() && !id(stt).is_listening() &&
                              !(${shared_bus} && playing);
          if (id(waker).is_ready() && wanted != id(waker).is_running()) {
            wanted ? id(waker).start() : id(waker).stop();
          }
