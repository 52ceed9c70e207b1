"""Figures, drawn from plain tables so that results can plot themselves."""
