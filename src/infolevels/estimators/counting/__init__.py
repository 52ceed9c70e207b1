"""Entropies of discrete columns, from the counts of their patterns."""
