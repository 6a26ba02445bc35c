# Any ESP32-S3 board with an N16R8 module, as a speech-to-text engine on a computer's USB port.
# It has no Wi-Fi, and so no second app slot, which leaves room for the largest models.
substitutions:
  name: oido-dongle
  friendly_name: Oído dongle

packages:
  - !include packages/chip.yaml

oido:
  serial: true
  ota_slots: false
  model_space: 15MB
  # So that `oido model install` can put Whistle on it.
  whistle: true
