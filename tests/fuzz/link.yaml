# Only so that ESPHome lays out its core and the component for link.cpp.
esphome:
  name: fuzzed

host:

external_components:
  - source: ${repository}/esphome_component

oido:
  serial: true
