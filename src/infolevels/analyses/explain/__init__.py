"""`explain`: how much of the dependence each order of interaction accounts for."""
