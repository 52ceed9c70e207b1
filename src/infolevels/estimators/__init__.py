"""Estimators of the entropies of subsets of columns."""
