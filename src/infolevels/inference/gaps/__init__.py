"""Gaps that other columns predict: finding them, and hiding more cells until they are even."""
