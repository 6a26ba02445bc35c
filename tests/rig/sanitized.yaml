packages:
  - !include satellite.yaml

esphome:
  build_flags: [-fsanitize=thread, -g1]
