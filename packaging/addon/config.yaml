# Untested: this add-on has not been built or run by a Supervisor.
name: Oído
slug: oido
version: 0.1.0
description: Speech to text that knows the names in your home
url: https://github.com/oido-project/oido
stage: experimental
arch: [aarch64, amd64]
homeassistant: 2026.10.0
homeassistant_api: true
discovery: [wyoming]
uart: true
map:
  # For custom_sentences/en.
  - type: homeassistant_config
    read_only: true
ports:
  # Home Assistant reaches it without this. Wyoming has no authentication.
  10300/tcp: null
options:
  devices: []
  language: en
  embedded: false
  open_vocabulary: false
  log_transcripts: false
schema:
  devices: [str]
  language: list(en|es)?
  encryption_key: password?
  embedded: bool
  open_vocabulary: bool
  log_transcripts: bool
