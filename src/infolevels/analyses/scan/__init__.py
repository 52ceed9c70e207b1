"""`scan`: the subsets of variables that interact most."""
