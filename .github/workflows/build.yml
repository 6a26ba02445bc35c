name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  firmware:
    name: ${{ matrix.board }} ${{ matrix.packages }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - {board: devkit, packages: wake-word ssd1306}
          - {board: voice-pe, packages: wake-word voice-pe-xmos}
          - {board: box-3, packages: wake-word}
          - {board: dongle, packages: ""}
          - {board: dongle, packages: inmp441}
    env:
      BOARD: ${{ matrix.board }}
      PACKAGES: ${{ matrix.packages }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: script/setup esphome
      - name: Compile the board as a user's file would have it
        run: |
          {
            echo "packages:"
            echo "  - !include firmware/boards/$BOARD.yaml"
            for name in $PACKAGES; do echo "  - !include firmware/boards/packages/$name.yaml"; done
          } > device.yaml
          .tools/esphome/bin/esphome compile device.yaml
      - name: Check that the factory image ends with the model
        run: |
          image=$(find .esphome/build -name firmware.factory.bin | head -n 1)
          tail -c "$(stat -c %s models/english.oido)" "$image" | cmp - models/english.oido

  hassfest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # hassfest would take the tests' own integration for one of ours.
      - run: rm -r tests
      - uses: home-assistant/actions/hassfest@master

  hacs:
    runs-on: ubuntu-latest
    steps:
      - uses: hacs/action@main
        with:
          category: integration
