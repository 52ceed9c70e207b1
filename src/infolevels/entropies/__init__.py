"""Entropies of subsets of columns: the estimators, and the two ways of counting."""
