"""`pid`: the redundant, unique and synergistic information in each pair of sources."""
