"""Plumbing that every layer shares."""
