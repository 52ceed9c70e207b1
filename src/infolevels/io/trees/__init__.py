"""Hierarchy files."""
