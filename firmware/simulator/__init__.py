"""Runs ESP32-S3 code on a computer and models its cycles. See docs/simulator.md."""
