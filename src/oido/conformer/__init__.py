"""Conformer encoders: their description in floats, and the model file that runs one."""
