# Add this to the DevKit for a 128 x 64 screen that shows the words as they are said.
# ESPHome downloads its font.
substitutions:
  screen_sda_pin: GPIO8
  screen_scl_pin: GPIO9
  screen_font: gfonts://Roboto Mono

i2c:
  - id: screen_bus
    sda: ${screen_sda_pin}
    scl: ${screen_scl_pin}
    frequency: 400kHz

font:
  - id: screen_font
    file: ${screen_font}
    size: 12

globals:
  - id: caption
    type: std::string

script:
  - id: show_text
    mode: restart
    parameters:
      text: string
    then:
      - lambda: id(caption) = text;
      - component.update: screen
      - delay: 8s
      - lambda: id(caption).clear();
      - component.update: screen

oido:
  on_partial:
    - then:
        - lambda: id(show_text).execute(text);
  on_command:
    - then:
        - lambda: id(show_text).execute(text);
  on_rejection:
    - then:
        - lambda: id(show_text).execute(heard + "?");
  on_error:
    - then:
        - lambda: id(show_text).execute(message);

display:
  - platform: ssd1306_i2c
    id: screen
    i2c_id: screen_bus
    model: SSD1306 128x64
    update_interval: never
    # Wraps at spaces, and shows the last four lines.
    lambda: |-
      constexpr size_t COLUMNS = 18, ROWS = 4;
      std::vector<std::string> lines;
      for (std::string rest = id(caption); !rest.empty();) {
        const size_t end = rest.size() <= COLUMNS ? rest.size() : rest.rfind(' ', COLUMNS);
        lines.push_back(rest.substr(0, std::min(end, COLUMNS)));
        rest.erase(0, end == std::string::npos ? COLUMNS : end + 1);
      }
      const size_t first = std::max(lines.size(), ROWS) - ROWS;
      for (size_t row = first; row < lines.size(); row++) {
        it.print(0, 16 * (row - first), id(screen_font), lines[row].c_str());
      }
