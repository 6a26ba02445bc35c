"""What the integration, the Python package and ESPHome builds share. Imports nothing from them."""
