# A device with no Home Assistant at all, whose component comes from a git repository.
esphome:
  name: standalone
  on_boot:
    priority: -200
    then:
      - lambda: rig::report("ready");

host:

external_components:
  - source: components
  - source:
      type: git
      url: ${repository}
      path: esphome_component

microphone:
  - platform: rig
    id: room

speaker:
  - platform: rig

oido:
  microphone: room
  on_phrase:
    - phrases: [open the blinds, let the sun in]
      then: {lambda: 'rig::report("opened", text);'}
    - phrases: 'close the "big" blinds, 100%'
      then: {lambda: 'rig::report("closed", text);'}
  on_rejection: {lambda: 'rig::report("rejection", reason);'}

rig:
  on_line:
    - if:
        condition: {lambda: return command == "wake";}
        then: [oido.start]
    - lambda: if (command == "play") id(room).play(rest, false);
