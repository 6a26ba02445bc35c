# A small home, for `oido transcribe --home`. docs/sentences.md describes the format.
language: en
floors:
  - name: Downstairs
  - name: Upstairs
areas:
  - name: Kitchen
    floor: Downstairs
  - name: Living Room
    aliases: [Lounge]
    floor: Downstairs
  - name: Bedroom
    floor: Upstairs
entities:
  - name: Kitchen Light
    domain: light
    area: Kitchen
  - name: Kettle
    domain: switch
    area: Kitchen
  - name: Floor Lamp
    aliases: [Reading Lamp]
    domain: light
    area: Living Room
  - name: TV
    domain: media_player
    area: Living Room
  - name: Thermostat
    domain: climate
    area: Living Room
  - name: Siobhán's Lamp
    domain: light
    area: Bedroom
  - name: Bedroom Blinds
    domain: cover
    device_class: blind
    area: Bedroom
  - name: Front Door
    domain: lock
  - name: Movie Night
    domain: scene
  - name: Shopping List
    domain: todo
pronunciations:
  Siobhán: shiv awn
