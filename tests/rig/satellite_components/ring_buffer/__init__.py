"""What voice_assistant uses of ESPHome's ring buffer, which is built on FreeRTOS."""
