"""Compiled loops: arrays in, arrays out, no validation."""
