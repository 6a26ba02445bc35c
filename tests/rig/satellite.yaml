# The satellite of satellite.py. Its name, port and MAC address are set when it starts.
esphome:
  name: satellite
  build_flags: [-Wall, -Werror]
  on_boot:
    priority: -200
    then:
      - lambda: rig::report("ready");

host:

external_components:
  - source: components
  - source: ${repository}/esphome_component

logger:
  level: DEBUG

api:
  reboot_timeout: 0s

microphone:
  - platform: rig
    id: room
  - platform: oido
    id: text_microphone

speaker:
  - platform: rig
    id: loudspeaker

oido:
  id: stt
  microphone: room
  serial: true
  whistle: true
  grammar_save_delay: 1s
  on_speech_start: {lambda: 'rig::report("speech_start");'}
  on_speech_end: {lambda: 'rig::report("speech_end");'}
  on_partial: {lambda: 'rig::report("partial", text);'}
  on_progress: {lambda: 'rig::report("progress", std::to_string(percent));'}
  on_command: {lambda: 'rig::report("command", text);'}
  on_free_text: {lambda: 'rig::report("free_text", text);'}
  on_rejection: {lambda: 'rig::report("rejection", reason);'}
  on_error: {lambda: 'rig::report("error", code);'}
  on_phrase:
    - phrases: ring the dinner bell
      then: {lambda: 'rig::report("phrase", text);'}

voice_assistant:
  id: assistant
  microphone: text_microphone
  speaker: loudspeaker
  on_client_connected: {lambda: 'rig::report("connected");'}
  on_client_disconnected: {lambda: 'rig::report("disconnected");'}
  on_listening: {lambda: 'rig::report("listening");'}
  on_stt_vad_start: {lambda: 'rig::report("vad_start");'}
  on_stt_end: {lambda: 'rig::report("stt_end", x);'}
  on_tts_start: {lambda: 'rig::report("reply", x);'}
  on_end: {lambda: 'rig::report("end");'}
  on_error: {lambda: 'rig::report("assistant_error", code);'}
  on_timer_started: {lambda: 'rig::report("timer_started", timer.name);'}
  on_timer_finished: {lambda: 'rig::report("timer_finished", timer.name);'}

binary_sensor:
  - platform: template
    id: in_conversation
    condition:
      voice_assistant.is_running:
    on_release: {lambda: 'rig::report("idle");'}
  - platform: template
    id: in_turn
    condition:
      oido.is_listening:
    on_press: {lambda: 'rig::report("turn_start");'}

text_sensor:
  - platform: oido
    name: Text

sensor:
  - platform: oido
    latency:
      name: Latency
    real_time_factor:
      name: Real-time factor

rig:
  on_line:
    - if:
        condition: {lambda: return command == "wake";}
        then:
          - oido.start:
              wake_word: !lambda return rest;
    - if:
        condition: {lambda: return command == "press";}
        then:
          - oido.start:
              silence_detection: false
    - if:
        condition: {lambda: return command == "release";}
        then: [oido.finish]
    - if:
        condition: {lambda: return command == "continuous";}
        then: [oido.start_continuous]
    - if:
        condition: {lambda: return command == "stop";}
        then: [oido.stop]
    - if:
        condition: {lambda: return command == "assist";}
        then: [voice_assistant.start]
    - lambda: |-
        if (command == "play" || command == "play_paced") id(room).play(rest, command != "play");
        if (command == "past") id(room).play_at_once(rest);
        if (command == "mute") id(room).set_mute_state(rest == "on");
        if (command == "break") id(room).broken = rest == "on";
        if (command == "hold") rest == "on" ? id(room).start() : id(room).stop();
        if (command == "music") id(loudspeaker).playing = rest == "on";
