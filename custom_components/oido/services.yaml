set_pronunciation:
  fields:
    name:
      required: true
      example: Siobhán
      selector:
        text:
    sounds_like:
      example: shiv awn
      selector:
        text:

try_command:
  fields:
    sentence:
      example: turn on the kitchen light
      selector:
        text:
    recording:
      selector:
        media:
          accept:
            - audio/*
    language:
      selector:
        language:
          languages: [en, es]
