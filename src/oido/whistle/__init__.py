"""Whistle, the multilingual model of Cactus Compute. See docs/whistle.md."""
