"""Speech to text on an ESP32-S3 voice satellite, and the same engine on a computer."""
