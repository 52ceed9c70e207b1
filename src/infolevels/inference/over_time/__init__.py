"""Tests of dependence across trials at each time, corrected over time by clusters."""
