"""Tests of each interaction order against a lower-order model, valid whatever higher orders do."""
